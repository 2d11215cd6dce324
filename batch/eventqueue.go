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

	mu       sync.Mutex // guards the rest
	waiting  []delivery
	draining bool
}

// A delivery is an event, or a marker whose channel is closed when its turn comes.
type delivery struct {
	event   Event
	backlog *backlog // has the text of an EventProgress
	reached chan struct{}
}

func (q *eventQueue) post(event Event, text *backlog) {
	event.Time = time.Now()
	q.push(delivery{event: event, backlog: text})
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
	q.waiting, q.draining = used[:0], len(taken) > 0
	if !q.draining {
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
			buffer = q.take(buffer)
			if len(buffer) == 0 {
				returned = true
				return
			}
			taken = buffer
		}
		q.deliver(&taken[0])
		taken = taken[1:]
	}
}

func (q *eventQueue) deliver(d *delivery) {
	switch {
	case d.reached != nil:
		close(d.reached)
	case d.backlog == nil || d.backlog.fill(&d.event):
		q.handle(d.event)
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
