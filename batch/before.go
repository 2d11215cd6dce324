package batch

import (
	"bytes"
	"cmp"
	"context"
)

// before runs the host's hook, and reports whether it changed the call.
func (r *record) before() (rewritten bool, err error) {
	b := r.batch
	if err := b.exec.grant.permits(r.call, r.Access); err != nil {
		return false, err
	}
	defer b.caller.stopClocks()()
	call := r.call
	call.Args = bytes.Clone(call.Args) // so that a change in place is seen
	// What the hook reads, say to preview a diff, must not change the prompt.
	err = r.inTurn(withoutSink(r.waitContext()), func(ctx context.Context) error {
		f := r.newFrame(ctx, nil)
		defer f.close()
		return b.exec.opts.Before(f, &call)
	})
	call.ID = r.call.ID // the result must still pair with the model's call

	b.mu.Lock()
	defer b.mu.Unlock()
	// A pause from Ask holds whatever the hook made of it.
	if err := cmp.Or(r.pause, err, r.haltedLocked()); err != nil {
		return false, err
	}
	r.approved = true
	if call.equal(r.call) {
		return false, nil
	}
	call.Args = bytes.Clone(call.Args)
	r.call, r.early, r.rewritten = call, nil, true
	return true, nil
}

type interceptor = func(ctx context.Context, call Call, next Dispatcher) (Output, error)

// Intercept is for Options.Before. It makes the executor run the call through
// run, where next is its dispatcher. So a hook can hand the tool a value:
//
//	batch.Intercept(ctx, func(ctx context.Context, call batch.Call, next batch.Dispatcher) (batch.Output, error) {
//		return next(withApproval(ctx), call)
//	})
//
// It can also answer the call itself, from a cache or for a dry run, by not calling
// next. Either way the call is ordered, locked and reported as any other.
//
// Of several, the first is outermost. Intercept does nothing outside Before.
func Intercept(ctx context.Context, run func(ctx context.Context, call Call, next Dispatcher) (Output, error)) {
	f := frameOf(ctx)
	r := f.record()
	if r == nil || f.run() != nil {
		return
	}
	r.batch.mu.Lock()
	defer r.batch.mu.Unlock()
	r.interceptors = append(r.interceptors, run)
}

func intercepted(dispatch Dispatcher, interceptors []interceptor) Dispatcher {
	if len(interceptors) == 0 {
		return dispatch
	}
	return func(ctx context.Context, call Call) (Output, error) {
		return interceptors[0](ctx, call, intercepted(dispatch, interceptors[1:]))
	}
}
