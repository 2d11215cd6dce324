package relay

import (
	"context"
	"errors"

	"github.com/toolbatch/toolbatch/batch"
)

// A Job is the framework's side of one call.
type Job interface {
	// Run is the call's dispatcher. It gets the call as Options.Before left it.
	Run(context.Context, batch.Call) (batch.Output, error)
}

type (
	batchKey struct{}
	jobKey   struct{}
)

// NewExecutor returns an executor for [Begin], which dispatches each call to its
// job. A call that was not added through a [Batch] has none, and fails. opts may
// be nil. Its EagerEffects is ignored, since only [Batch.Release] starts effects.
func NewExecutor(opts *batch.Options) (*batch.Executor, error) {
	var o batch.Options
	if opts != nil {
		o = *opts
	}
	o.EagerEffects = false
	if before := o.Before; before != nil {
		o.Before = func(ctx context.Context, call *batch.Call) error {
			ticketOf(ctx, *call) // so that the batch is known before the hook can nest another
			return before(ctx, call)
		}
	}
	wrap := o.Wrap
	o.Wrap = func(dispatch batch.Dispatcher) batch.Dispatcher {
		if wrap != nil {
			dispatch = wrap(dispatch)
		}
		return withJob(dispatch)
	}
	return batch.New(func(ctx context.Context, call batch.Call) (batch.Output, error) {
		job, ok := ctx.Value(jobKey{}).(Job)
		if !ok {
			return batch.Output{}, errors.New("this executor runs only the calls that its framework hands it")
		}
		return job.Run(ctx, call)
	}, &o)
}

// withJob looks the job up outside the host's wrapper, which may change the call.
func withJob(dispatch batch.Dispatcher) batch.Dispatcher {
	return func(ctx context.Context, call batch.Call) (batch.Output, error) {
		t := ticketOf(ctx, call)
		if t == nil {
			return dispatch(context.WithValue(ctx, jobKey{}, nil), call)
		}
		if !t.batch.released.Load() {
			var cancel context.CancelFunc
			ctx, cancel = context.WithCancel(ctx)
			defer cancel()
			defer context.AfterFunc(t.batch.dropped, cancel)()
		}
		return dispatch(context.WithValue(ctx, jobKey{}, t.job), call)
	}
}

// JobOf returns the job of call, given the context that Options.Before, Wrap or
// After received with it. It returns nil for any other call, such as one in a
// batch that a hook or a tool began.
func JobOf(ctx context.Context, call batch.Call) Job {
	if t := ticketOf(ctx, call); t != nil {
		return t.job
	}
	return nil
}

func ticketOf(ctx context.Context, call batch.Call) *Ticket {
	b, _ := ctx.Value(batchKey{}).(*Batch)
	binding, bound := batch.Bound(ctx, call)
	if b == nil || !bound {
		return nil
	}
	// A nested batch inherits the context, but only a call of b can begin one. So
	// the first call to get here is one of b's own.
	b.id.CompareAndSwap(0, binding.Batch)
	if b.id.Load() != binding.Batch {
		return nil
	}
	return b.ticket(binding.Index)
}
