package batch

import (
	"context"
	"log/slog"
	"runtime/debug"
	"sync"
	"time"
)

// An eventQueue hands an executor's events to the host one at a time. It has a
// goroutine only while it has events.
type eventQueue struct {
	handle func(Event)

	mu       sync.Mutex
	waiting  []delivery
	draining bool
}

// A delivery is an event, or a marker whose channel is closed when its turn comes.
type delivery struct {
	event   Event
	reached chan struct{}
}

func (q *eventQueue) post(event Event) {
	event.Time = time.Now()
	q.push(delivery{event: event})
}

func (q *eventQueue) push(d delivery) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = append(q.waiting, d)
	if !q.draining {
		q.draining = true
		go q.drain(nil)
	}
}

// take trades a used buffer for all that waits. If that is nothing, the caller must stop draining.
func (q *eventQueue) take(used []delivery) []delivery {
	clear(used)
	q.mu.Lock()
	defer q.mu.Unlock()
	taken := q.waiting
	if q.waiting, q.draining = used[:0], len(taken) > 0; !q.draining {
		q.waiting = nil // an idle executor keeps no buffer
	}
	return taken
}

func (q *eventQueue) drain(taken []delivery) {
	returned := false
	defer func() {
		if !returned {
			// An event has no result to put the panic in.
			slog.Error("batch: OnEvent did not return", "panic", recover(), "stack", string(debug.Stack()))
			go q.drain(taken[1:])
		}
	}()
	for buffer := taken; ; {
		if len(taken) == 0 {
			if buffer = q.take(buffer); len(buffer) == 0 {
				returned = true
				return
			}
			taken = buffer
		}
		if next := &taken[0]; next.reached != nil {
			close(next.reached)
		} else {
			q.handle(next.event)
		}
		taken = taken[1:]
	}
}

// flush waits until the events so far are delivered, but at most for grace once ctx has ended.
func (q *eventQueue) flush(ctx context.Context, grace time.Duration) {
	reached := make(chan struct{})
	q.push(delivery{reached: reached})
	select {
	case <-reached:
		return
	case <-ctx.Done():
	}
	select {
	case <-reached:
	case <-time.After(grace):
	}
}
