package task

import (
	"context"
	"sync/atomic"

	"github.com/toolbatch/toolbatch/batch"
)

type beforeFunc = func(context.Context, *batch.Call) error

// A turn is one call's use of Before. If the hook runs a batch of its own, say
// to preview a diff, those calls take turns inside it, or it would wait for itself.
type turn struct {
	inner chan struct{}
	over  atomic.Bool
}

type turnKey struct{ team chan struct{} }

// oneAtATime keeps the permission prompts of several executors apart.
func oneAtATime(before beforeFunc) beforeFunc {
	if before == nil {
		return nil
	}
	team := make(chan struct{}, 1)
	return func(ctx context.Context, call *batch.Call) error {
		gate := team
		if outer, ok := ctx.Value(turnKey{team}).(*turn); ok && !outer.over.Load() {
			gate = outer.inner
		}
		select {
		case gate <- struct{}{}:
			defer func() { <-gate }()
		case <-ctx.Done():
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		own := &turn{inner: make(chan struct{}, 1)}
		defer own.over.Store(true)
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
