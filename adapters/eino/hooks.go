package einobatch

import (
	"context"
	"fmt"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/relay"
)

// wrapHooks gives the host's hooks eino's context for the call, sees their interrupts, and keeps results.
func wrapHooks(o *batch.Options) {
	if o.Before != nil {
		o.Before = wrapBefore(o.Before)
	}
	after := o.After
	o.After = func(ctx context.Context, result *batch.Result) {
		if after != nil {
			after(ctx, result)
		}
		keep(ctx, *result)
	}
	if wrap := o.Wrap; wrap != nil {
		o.Wrap = func(next batch.Dispatcher) batch.Dispatcher { return keepInterrupts(wrap(next)) }
	}
}

func wrapBefore(host func(context.Context, *batch.Call) error) func(context.Context, *batch.Call) error {
	return func(ctx context.Context, call *batch.Call) error {
		j, ok := relay.JobOf(ctx, *call).(*job)
		if !ok {
			return host(ctx, call)
		}
		if j.graph.isInterrupted() {
			return errGraphInterrupted
		}
		at := j.bound().addresses
		err := host(callContext{ctx, at.before()}, call)
		if err == nil && call.Name != j.name {
			return fmt.Errorf("not run: Before changed the tool from %q to %q, which eino does not allow", j.name, call.Name)
		}
		return j.note(at.pause, err)
	}
}

// keepInterrupts lets the host's wrapper pause a call, and keeps one that turns
// errors into text from swallowing an interrupt.
func keepInterrupts(dispatch batch.Dispatcher) batch.Dispatcher {
	return func(ctx context.Context, call batch.Call) (batch.Output, error) {
		j, ok := relay.JobOf(ctx, call).(*job)
		if !ok {
			return dispatch(ctx, call)
		}
		at := j.bound().tool
		_ = j.note(at, nil)
		return j.keepInterrupt(dispatch(callContext{ctx, at}, call))
	}
}
