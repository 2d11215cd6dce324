package batch

import (
	"context"
	"errors"
	"fmt"

	"github.com/toolbatch/toolbatch/pathlock"
)

func (r *record) awaitsResponse() bool {
	return r.Kind != KindRead && !r.batch.complete && !r.batch.exec.opts.EagerEffects
}

// launch gives the call its goroutine, if nothing in the batch holds it back.
// A halted call is left for the sweep.
func (r *record) launch() {
	if r.state == planned && r.node.blockers == 0 && !r.awaitsResponse() && r.halted() == nil {
		r.state = acquiring
		r.batch.group.Go(r.execute)
	}
}

// execute is a call's goroutine. It and the methods below take b.mu themselves.
func (r *record) execute() error {
	var result Result
	returned := false
	defer func() {
		if !returned {
			result.Err = newPanicError(recover())
		}
		r.report(&result)
	}()
	result.Err = r.run(&result)
	returned = true
	return nil
}

func (r *record) report(result *Result) {
	r.batch.mu.Lock()
	defer r.batch.mu.Unlock()
	if r.state == running {
		r.finish(statusOf(result.Err), result.Output, result.Err)
	} else {
		r.refuse(result.Err)
	}
}

func statusOf(err error) Status {
	if err != nil {
		return StatusFailed
	}
	return StatusSucceeded
}

// run fills in result.Output as it goes, so that a panic in After does not lose it.
func (r *record) run(result *Result) error {
	e := r.batch.exec
	if e.opts.SkipAfterFailure {
		r.batch.mu.Lock()
		err := r.blocked()
		r.batch.mu.Unlock()
		if err != nil {
			return err
		}
	}
	held, err := r.lock()
	if err != nil {
		return err
	}
	defer held.release()
	if err := r.takeSlot(); err != nil {
		return err
	}
	defer r.retireSlot()
	ctx, cancel, err := r.start(held)
	if err != nil {
		return err
	}
	defer ctx.close()
	if cancel != nil {
		defer cancel(nil)
	}
	if lost := held.lost(); lost != nil {
		defer watch(lost, cancel)()
	}
	defer e.outdateInstructions(&r.footprint)

	result.Output, err = e.dispatch(ctx, r.call)
	if isClosed(held.lost()) {
		err = lostError(err)
	}
	if e.opts.After == nil {
		return err
	}
	changed := Result{Call: r.call, Output: result.Output, Status: statusOf(err), Err: err}
	e.opts.After(ctx, &changed)
	result.Output = changed.Output
	return changed.Err
}

// start is the last moment at which a call can be kept from running. The cancel
// function is nil if the call shares the batch's context.
func (r *record) start(held *hold) (*frame, context.CancelCauseFunc, error) {
	b := r.batch
	b.mu.Lock()
	defer b.mu.Unlock()
	if err := r.halted(); err != nil {
		return nil, nil, err
	}
	if isClosed(held.lost()) {
		return nil, nil, fmt.Errorf("not run: %w", pathlock.ErrLost)
	}
	ctx := b.ctx
	switch {
	case r.Kind == KindWrite:
		ctx, r.cancel = context.WithCancelCause(context.WithoutCancel(ctx))
	case r.Kind == KindDelegate:
		ctx = withoutSink(ctx)
	case held.lost() != nil:
		ctx, r.cancel = context.WithCancelCause(ctx)
	}
	r.state, r.hold = running, held
	r.emit(EventRunning, nil)
	return r.newFrame(ctx), r.cancel, nil
}

// watch cancels a call whose lease is lost, until stop is called.
func watch(lost <-chan struct{}, cancel context.CancelCauseFunc) (stop func()) {
	stopped := make(chan struct{})
	go func() {
		select {
		case <-lost:
			cancel(pathlock.ErrLost)
		case <-stopped:
		}
	}()
	return func() { close(stopped) }
}

func lostError(toolErr error) error {
	err := fmt.Errorf("%w while the call ran, so others may have used its files meanwhile", pathlock.ErrLost)
	if toolErr == nil || errors.Is(toolErr, pathlock.ErrLost) {
		return err
	}
	return fmt.Errorf("%w: %w", err, toolErr)
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// beginWait reports a wait for a lock or a slot, and returns its context.
func (r *record) beginWait(why Wait) context.Context {
	r.batch.mu.Lock()
	defer r.batch.mu.Unlock()
	r.emit(EventWaiting, nil, why)
	return r.waitContext()
}
