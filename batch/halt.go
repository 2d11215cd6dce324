package batch

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// Stop ends the batch after the call that ctx was given to, from a hook or a
// tool: the user said no, or a "done" tool ran. That call and earlier ones go
// on. Later calls that have not started are skipped, with an error that wraps
// [ErrStopped] and cause, which may be nil. To be sure that none has started,
// stop from Options.Before or from a barrier.
//
// Stop does nothing if the hook or tool has returned, or if ctx is not a call's.
func Stop(ctx context.Context, cause error) {
	r := frameOf(ctx).record()
	if r == nil {
		return
	}
	err := fmt.Errorf("not run: %w", ErrStopped)
	if cause != nil {
		err = fmt.Errorf("%w: %w", err, cause)
	}
	r.batch.mu.Lock()
	defer r.batch.mu.Unlock()
	r.batch.stop(r.index, err)
}

func (b *Batch) stop(after int, err error) {
	if b.stopErr == nil || after < b.stopAfter {
		b.stopAfter, b.stopErr = after, err
		b.sweep()
	}
}

func (r *record) stopped() bool { return r.batch.stopErr != nil && r.index > r.batch.stopAfter }

// halted returns why the call must not start, or nil. It asks the context
// itself, because the sweep that follows a cancellation runs a little later.
func (r *record) halted() error {
	if r.stopped() {
		return r.batch.stopErr
	}
	err := r.batch.ctx.Err()
	if err == nil {
		return nil
	}
	if cause := context.Cause(r.batch.ctx); !errors.Is(err, cause) {
		return fmt.Errorf("not run: %w: %w", err, cause)
	}
	return fmt.Errorf("not run: %w", err)
}

// sweep finishes the halted calls that are on no goroutine, and gives those
// that are a grace period in which to finish themselves.
func (b *Batch) sweep() {
	for _, r := range b.calls[b.leading:] {
		err := r.halted()
		switch {
		case err == nil || r.state == finished:
		case r.state == queued || r.state == planned:
			r.refuse(err)
		case r.state == running && b.ctx.Err() == nil:
			// Only a cancellation hurries a running call.
		case r.grace == nil:
			r.grace = time.AfterFunc(b.exec.opts.Grace, r.abandon)
			if r.interrupt != nil {
				r.interrupt(err)
			}
		}
	}
	b.progress.Broadcast()
}

// abandon takes b.mu. The call frees its slot, but keeps its locks until it really returns.
func (r *record) abandon() {
	r.retireSlot()
	b := r.batch
	b.mu.Lock()
	defer b.mu.Unlock()
	if r.state == finished {
		return
	}
	b.abandoning = true
	if r.status.Ran() {
		r.finish(r.status, r.output, r.err)
		return
	}
	if r.state == acquiring {
		r.refuse(nil) // it is halted, so it is certain not to run
		return
	}
	cause, what := b.ctx.Err(), "outcome unknown: the tool"
	if r.state == preparing {
		what = "not run: a hook"
	}
	if cause == nil {
		cause = b.stopErr
	}
	err := fmt.Errorf("abandoned, %s had not returned %v after the batch ended: %w", what, b.exec.opts.Grace, cause)
	if r.cancel != nil {
		r.cancel(err)
	}
	r.finish(StatusAbandoned, Output{}, err)
}
