package batch

import (
	"context"
	"sync"
	"weak"
)

// Started tells the executor that the delegate which was given ctx goes on
// working after its dispatcher returns. Later reads, writes and barriers of the
// batch wait until settled is called; delegates, controls and Finish do not. A
// delegate that changes nothing has no need to call Started.
//
// Call settled when the work has ended, failed or not. Further calls of it do
// nothing, and neither does Started outside a running delegate or barrier.
func Started(ctx context.Context) (settled func()) {
	f := frameOf(ctx)
	r := f.record()
	if r == nil || !f.running || r.Kind.declared() {
		return func() {}
	}
	b := r.batch
	b.mu.Lock()
	defer b.mu.Unlock()
	r.unsettled++
	// The delegate may run for long after the batch, and must not keep its records in memory.
	exec, event, batch := b.exec, r.event(EventSettled), weak.Make(b)
	return sync.OnceFunc(func() {
		exec.NewPrompt() // it may have changed any instruction file
		if exec.events != nil {
			exec.events.post(event)
		}
		if b := batch.Value(); b != nil {
			b.mu.Lock()
			defer b.mu.Unlock()
			b.calls[event.Index].unsettled--
			b.progress.Broadcast()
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

// AwaitEarlier makes the delegate that was given ctx wait until every earlier
// call of its batch has its result. Delegates are dispatched together, so one
// that returns at once can use it to number its work in source order.
//
// It returns ctx.Err() if the batch is canceled first, and nil at once outside
// a running delegate.
func AwaitEarlier(ctx context.Context) error {
	f := frameOf(ctx)
	r := f.record()
	if r == nil || !f.running || r.Kind != KindDelegate {
		return nil
	}
	b := r.batch
	b.mu.Lock()
	if r.turn == nil && b.leading < r.index {
		r.turn = make(chan struct{})
	}
	turn := r.turn
	b.mu.Unlock()
	if turn != nil {
		select {
		case <-turn:
		case <-b.ctx.Done():
		}
	}
	return b.ctx.Err()
}
