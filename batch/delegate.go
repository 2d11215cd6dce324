package batch

import (
	"context"
	"sync"
	"weak"
)

// Started tells the executor that the delegate which was given ctx goes on
// working after its dispatcher returns. Later reads, writes and barriers of the
// batch wait until settled is called; delegates, controls and Finish do not. A
// delegate that changes nothing has no need to call Started. See also Access.Background.
//
// Call settled when the work has ended, failed or not. Further calls of it do
// nothing, and neither does Started outside a running delegate or barrier.
func Started(ctx context.Context) (settled func()) {
	x := frameOf(ctx).run()
	if x == nil {
		return func() {}
	}
	return x.unsettle()
}

func (r *record) unsettle() (settled func()) {
	if r == nil || r.Kind == KindControl || !r.fences() {
		return func() {}
	}
	b := r.batch
	settleCaller := b.inlinedIn().unsettle()
	b.mu.Lock()
	defer b.mu.Unlock()
	r.unsettled++
	// The delegate may run for long after the batch, and must not keep its records in memory.
	exec, event, batch := b.exec, r.eventLocked(EventSettled), weak.Make(b)
	return sync.OnceFunc(func() {
		defer settleCaller()
		exec.NewPrompt() // it may have changed any instruction file
		if exec.events != nil {
			exec.events.post(event, nil)
		}
		if b := batch.Value(); b != nil {
			b.mu.Lock()
			defer b.mu.Unlock()
			b.calls[event.Index].unsettled--
			b.changed.Broadcast()
		}
	})
}

// Detach returns a context for a delegate that outlives the call which was given
// ctx. It keeps the host's values, but is never canceled and carries none of the
// call's sink, binding, locks or slot. Events of batches begun with it still
// name the call as their Parent.
func Detach(ctx context.Context) context.Context {
	detached := &frame{Context: withoutSink(context.WithoutCancel(ctx))}
	if f := frameOf(ctx); f != nil {
		detached.position = f.position
	}
	return detached
}
