package batchtest

import (
	"context"
	"sync"
	"time"

	"github.com/toolbatch/toolbatch/batch"
)

// A Fake answers the calls with one ID, or their prompts. It waits while it is held,
// takes its time, and then gives its answer. If its context ends while it waits, it
// returns the context's error. Hold, Takes and IgnoreCancel apply to calls that start
// later; the answer can be changed while a call waits.
type Fake struct {
	script  *Script
	name    string
	start   sync.Once
	started chan struct{}

	held   chan struct{}
	delay  time.Duration
	deaf   bool
	answer batch.Dispatcher
}

func (f *Fake) play(ctx context.Context, call batch.Call) (batch.Output, error) {
	s := f.script
	s.mu.Lock()
	held, delay, deaf := f.held, f.delay, f.deaf
	s.mu.Unlock()
	f.start.Do(func() { close(f.started) })

	canceled := ctx.Done()
	if deaf {
		canceled = nil
	}
	if held != nil && !wait(held, canceled, s.over) || delay > 0 && !wait(time.After(delay), canceled, s.over) {
		return batch.Output{}, ctx.Err()
	}
	s.mu.Lock()
	answer := f.answer
	s.mu.Unlock()
	if answer == nil {
		return batch.Output{Text: call.ID}, nil
	}
	return answer(ctx, call)
}

// wait reports false if the call was canceled first.
func wait[T any](event <-chan T, canceled, over <-chan struct{}) bool {
	select {
	case <-canceled:
		return false
	case <-event:
	case <-over:
	}
	return true
}

func (f *Fake) set(change func()) *Fake {
	f.script.mu.Lock()
	defer f.script.mu.Unlock()
	change()
	return f
}

// Hold makes calls wait for [Fake.Release].
func (f *Fake) Hold() *Fake {
	return f.set(func() {
		if f.held == nil {
			f.held = make(chan struct{})
		}
	})
}

// Release lets held calls go on, and ends the hold.
func (f *Fake) Release() {
	f.set(func() {
		if f.held != nil {
			close(f.held)
			f.held = nil
		}
	})
}

// Takes makes calls last for d. Inside testing/synctest that costs no real time.
func (f *Fake) Takes(d time.Duration) *Fake { return f.set(func() { f.delay = d }) }

// IgnoreCancel makes calls go on waiting when their context ends.
func (f *Fake) IgnoreCancel() *Fake { return f.set(func() { f.deaf = true }) }

// Do makes answer give the result.
func (f *Fake) Do(answer batch.Dispatcher) *Fake { return f.set(func() { f.answer = answer }) }

// Fail makes calls return err.
func (f *Fake) Fail(err error) *Fake {
	return f.Do(func(context.Context, batch.Call) (batch.Output, error) { return batch.Output{}, err })
}

// Panic makes calls panic with value.
func (f *Fake) Panic(value any) *Fake {
	return f.Do(func(context.Context, batch.Call) (batch.Output, error) { panic(value) })
}

// AwaitStart waits until a call has reached the fake, and ends the test if none
// has after a minute. Call it from the test's own goroutine.
func (f *Fake) AwaitStart() {
	f.script.t.Helper()
	select {
	case <-f.started:
	case <-time.After(time.Minute):
		f.script.t.Fatalf("batchtest: %s did not start", f.name)
	}
}
