package batchtest

import (
	"context"
	"encoding/json"
	"sync"
	"testing"
	"time"

	"github.com/toolbatch/toolbatch/batch"
)

// Call returns a call whose arguments are the given keys and string values, in
// turn. It panics if a key has no value.
func Call(id, name string, keysAndValues ...string) batch.Call {
	if len(keysAndValues)%2 != 0 {
		panic("batchtest: Call needs a value for each key")
	}
	args := make(map[string]string)
	for i := 0; i < len(keysAndValues); i += 2 {
		args[keysAndValues[i]] = keysAndValues[i+1]
	}
	data, _ := json.Marshal(args) // strings always encode
	return batch.Call{ID: id, Name: name, Args: data}
}

// A Script is a dispatcher of fake tools. Unless told otherwise, a call returns
// at once, with its ID as its text. A Script is safe for concurrent use.
type Script struct {
	t     testing.TB
	mu    sync.Mutex
	fakes map[string]*Fake
	over  chan struct{}
}

// NewScript returns a script that releases all held calls when the test ends.
func NewScript(t testing.TB) *Script {
	s := &Script{t: t, fakes: make(map[string]*Fake), over: make(chan struct{})}
	t.Cleanup(func() { close(s.over) })
	return s
}

// On returns the fake that answers the calls with this ID.
func (s *Script) On(id string) *Fake {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.fakes[id] == nil {
		s.fakes[id] = &Fake{script: s, id: id, started: make(chan struct{})}
	}
	return s.fakes[id]
}

// Dispatch is a [batch.Dispatcher].
func (s *Script) Dispatch(ctx context.Context, call batch.Call) (batch.Output, error) {
	f := s.On(call.ID)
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

// A Fake answers the calls with one ID. It waits while it is held, takes its
// time, and then gives its answer. If its context ends while it waits, it returns
// the context's error. Hold, Takes and IgnoreCancel apply to calls that start
// later; the answer can be changed while a call waits.
type Fake struct {
	script  *Script
	id      string
	start   sync.Once
	started chan struct{}

	held   chan struct{}
	delay  time.Duration
	deaf   bool
	answer batch.Dispatcher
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
		f.script.t.Fatalf("batchtest: call %q did not start", f.id)
	}
}
