package batchtest

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"testing"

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
	t    testing.TB
	over chan struct{}

	mu      sync.Mutex // guards the rest, and each fake's settings
	fakes   map[string]*Fake
	prompts map[string]*Fake
}

// NewScript returns a script that releases all held calls when the test ends.
func NewScript(t testing.TB) *Script {
	s := &Script{t: t, fakes: make(map[string]*Fake), prompts: make(map[string]*Fake), over: make(chan struct{})}
	t.Cleanup(func() { close(s.over) })
	return s
}

// On returns the fake that answers the calls with this ID.
func (s *Script) On(id string) *Fake { return s.fake(s.fakes, "call", id) }

// Prompt makes the calls with this ID begin with [batch.Ask], and returns the fake that
// plays their user. Unless told otherwise, it says yes at once. [Fake.Hold] keeps the
// prompt open, [Fake.AwaitStart] waits until it is, and [Fake.Fail] says no, or pauses
// the call with [batch.ErrPause].
//
// If Ask returns an error, so does the call. Otherwise it goes on to the fake of [Script.On].
func (s *Script) Prompt(id string) *Fake { return s.fake(s.prompts, "the prompt of call", id) }

func (s *Script) fake(fakes map[string]*Fake, role, id string) *Fake {
	s.mu.Lock()
	defer s.mu.Unlock()
	if fakes[id] == nil {
		fakes[id] = &Fake{script: s, name: fmt.Sprintf("%s %q", role, id), started: make(chan struct{})}
	}
	return fakes[id]
}

// Dispatch is a [batch.Dispatcher].
func (s *Script) Dispatch(ctx context.Context, call batch.Call) (batch.Output, error) {
	if err := s.ask(ctx, call); err != nil {
		return batch.Output{}, err
	}
	return s.On(call.ID).play(ctx, call)
}

func (s *Script) ask(ctx context.Context, call batch.Call) error {
	s.mu.Lock()
	user := s.prompts[call.ID]
	s.mu.Unlock()
	if user == nil {
		return nil
	}
	if answered, ok := ctx.Value(answeredKey{}).(func()); ok {
		defer answered()
	}
	return batch.Ask(ctx, func(ctx context.Context) error {
		_, err := user.play(ctx, call)
		return err
	})
}
