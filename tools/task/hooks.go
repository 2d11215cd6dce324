package task

import (
	"cmp"
	"context"

	"github.com/toolbatch/toolbatch/batch"
)

type beforeFunc = func(context.Context, *batch.Call) error

// A turn is one call's use of Before. If the hook runs a batch of its own, say
// to preview a diff, those calls take turns inside it, or it would wait for itself.
type turn struct {
	outer *turn         // nil for the team's own, which never ends
	gate  chan struct{} // full while a turn inside this one is open
	over  chan struct{}
}

func newTurn(outer *turn) *turn {
	return &turn{outer: outer, gate: make(chan struct{}, 1), over: make(chan struct{})}
}

// begin waits for a turn inside t or, if t is over, inside the one around it.
func (t *turn) begin(ctx context.Context) (*turn, error) {
	for {
		select {
		case t.gate <- struct{}{}:
			return newTurn(t), nil
		case <-t.over:
			t = t.outer
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// end waits for a turn that is still open inside t, since a delegate that the hook started outlives it.
func (t *turn) end() {
	t.gate <- struct{}{}
	close(t.over)
	<-t.outer.gate
}

type turnKey struct{ team *turn }

// oneAtATime keeps the permission prompts of several executors apart.
func oneAtATime(before beforeFunc) beforeFunc {
	if before == nil {
		return nil
	}
	team := newTurn(nil)
	return func(ctx context.Context, call *batch.Call) error {
		outer, _ := ctx.Value(turnKey{team}).(*turn)
		own, err := cmp.Or(outer, team).begin(ctx)
		if err != nil {
			return err
		}
		defer own.end()
		if err := ctx.Err(); err != nil {
			return err
		}
		return before(context.WithValue(ctx, turnKey{team}, own), call)
	}
}

// serialized lets several executors share a handler that has no mutex.
func serialized(handle func(batch.Event)) func(batch.Event) {
	if handle == nil {
		return nil
	}
	gate := make(chan struct{}, 1) // unlike a mutex, testing/synctest sees this wait
	return func(event batch.Event) {
		gate <- struct{}{}
		defer func() { <-gate }()
		handle(event)
	}
}
