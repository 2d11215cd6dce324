package batch

import (
	"context"
	"errors"
	"fmt"

	"github.com/toolbatch/toolbatch/pathlock"
)

// The methods here run on a worker, and take b.mu themselves.

func statusOf(err error) Status {
	if err != nil {
		return StatusFailed
	}
	return StatusSucceeded
}

// run fills in output as it goes, so that a panic in After does not lose it.
func (r *record) run(output *Output) error {
	if r.batch.exec.opts.SkipAfterFailure {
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
	err = r.invoke(ctx, held, output)
	if held != nil {
		// A remote lock can be slow to release, and Grace may end meanwhile.
		r.batch.mu.Lock()
		if r.state == running {
			r.status, r.output, r.err = statusOf(err), *output, err
		}
		r.batch.mu.Unlock()
	}
	return err
}

func (r *record) invoke(ctx context.Context, held *hold, output *Output) (err error) {
	e := r.batch.exec
	defer e.outdateInstructions(&r.footprint)
	*output, err = e.dispatch(ctx, r.call)
	if isClosed(held.lost()) {
		err = lostError(err)
	}
	if e.opts.After == nil {
		return err
	}
	changed := Result{Call: r.call, Output: *output, Status: statusOf(err), Err: err}
	e.opts.After(ctx, &changed)
	*output = changed.Output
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
	return r.newFrame(ctx, true), r.cancel, nil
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
