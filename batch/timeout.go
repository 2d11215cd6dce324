package batch

import (
	"context"
	"fmt"
	"sync"
	"time"
)

// A clock counts down a call's timeout, and can be paused. A nil clock does nothing.
type clock struct {
	mu      sync.Mutex // guards the rest
	timer   *time.Timer
	left    time.Duration
	since   time.Time
	pauses  int
	ticking bool // it had not fired when it was paused, so resume starts it again
}

func startClock(timeout time.Duration, expire func()) *clock {
	return &clock{timer: time.AfterFunc(timeout, expire), left: timeout, since: time.Now()}
}

func (c *clock) pause() {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pauses++
	if c.pauses == 1 {
		c.ticking = c.timer.Stop()
		c.left -= time.Since(c.since)
	}
}

func (c *clock) resume() {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pauses--
	if c.pauses == 0 && c.ticking {
		c.since = time.Now()
		c.timer.Reset(c.left)
	}
}

// stop is a pause that never ends.
func (c *clock) stop() { c.pause() }

// stopClocks pauses the timeouts of x, which may be nil, and of the calls that it is
// nested in, since they all wait for the same thing.
func (x *execution) stopClocks() (resume func()) {
	for at := x; at != nil; at = at.batch.caller {
		at.clock.pause()
	}
	return func() {
		for at := x; at != nil; at = at.batch.caller {
			at.clock.resume()
		}
	}
}

// expire cancels a call that has outlasted its timeout.
func (x *execution) expire(timeout time.Duration) {
	x.batch.mu.Lock()
	defer x.batch.mu.Unlock()
	if x.state != running {
		return
	}
	x.expired = fmt.Errorf("%w after %v: %w", ErrTimeout, timeout, context.DeadlineExceeded)
	x.haltLocked()
	if !x.outlivesCancel() {
		x.cancel(x.expired)
	}
}
