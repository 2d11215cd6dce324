package batch

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// Stop ends the batch after the call that ctx was given to, from a hook, a prompt
// or a tool: the user said no, or a "done" tool ran. That call and earlier ones go
// on. Later calls that have not started are skipped, with an error that wraps
// [ErrStopped] and cause, which may be nil. Those that have started get that error
// from [Ask]. To be sure that none has started, stop from Options.Before or from
// a tool that is not declared.
//
// Stop does nothing if the hook or tool has returned or was abandoned, or if ctx is not a call's.
func Stop(ctx context.Context, cause error) {
	err := fmt.Errorf("not run: %w", ErrStopped)
	if cause != nil {
		err = fmt.Errorf("%w: %w", err, cause)
	}
	frameOf(ctx).record().stop(err)
}

func (r *record) stop(err error) {
	if r == nil {
		return
	}
	b := r.batch
	b.mu.Lock()
	abandoned := r.state == finished
	if !abandoned {
		b.stopLocked(r.index, err)
	}
	b.mu.Unlock()
	if !abandoned {
		b.inlinedIn().stop(err)
	}
}

func (b *Batch) stopLocked(after int, err error) {
	if b.stopErr != nil && after >= b.stopAfter {
		return
	}
	b.stopAfter, b.stopErr = after, err
	b.journal.Load().note(entry{Type: entryStop, Index: after + 1, err: err})
	b.skipPausedLocked()
	b.sweepLocked()
}

// skipPausedLocked skips the paused calls that a stop has passed since. They will
// never run, so the host must not be left to seek approval for them.
func (b *Batch) skipPausedLocked() {
	if b.marks&markPaused == 0 {
		return
	}
	for _, r := range b.calls[b.stopAfter+1:] {
		if r.state == finished && r.result.Status == StatusPaused {
			r.result = b.skippedLocked(r.result)
			r.size = len(r.result.wholeText())
		}
	}
}

func (b *Batch) skippedLocked(paused Result) Result {
	return Result{Call: paused.Call, Output: Output{Text: paused.Output.Text}, Status: StatusSkipped, Err: b.stopErr}
}

func (r *record) stoppedLocked() bool { return r.batch.stopErr != nil && r.index > r.batch.stopAfter }

// haltedLocked returns why the call must not start, or go on after a prompt, or nil.
// It asks the context itself, because the sweep after a cancellation runs a little later.
func (r *record) haltedLocked() error {
	if r.stoppedLocked() {
		return r.batch.stopErr
	}
	err := r.batch.ctx.Err()
	if err == nil {
		return r.expired
	}
	if cause := context.Cause(r.batch.ctx); !errors.Is(err, cause) {
		return fmt.Errorf("not run: %w: %w", err, cause)
	}
	return fmt.Errorf("not run: %w", err)
}

// sweepLocked deals with the calls that a stop or a cancellation has halted.
func (b *Batch) sweepLocked() {
	for _, r := range b.calls[b.finished.next:] {
		r.haltLocked()
	}
	b.changed.Broadcast()
}

// haltLocked finishes a halted call if none of the host's code is running for it.
// Otherwise it interrupts that code, and allows it Grace in which to return.
func (r *record) haltLocked() {
	b := r.batch
	err := r.haltedLocked()
	if err == nil || r.state == finished {
		return
	}
	if r.state == queued || r.state == planned || r == b.prep.parked {
		r.refuseLocked(err)
		return
	}
	if r.interrupt != nil {
		r.interrupt(err)
	}
	// A stop closes a running call's prompt, but leaves the call all the time that it needs.
	onlyStopped := r.state >= running && b.ctx.Err() == nil && r.expired == nil
	if r.grace == nil && !onlyStopped {
		r.grace = time.AfterFunc(b.exec.opts.Grace, r.abandon)
	}
}
