package batch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/toolbatch/toolbatch/pathlock"
)

// An execution is a call on a worker, with all that it holds there.
type execution struct {
	*record
	slot  slot
	locks locks
	brief briefLock

	// These are set when the call starts.
	ctx    context.Context
	cancel context.CancelCauseFunc // nil if ctx is the batch's own
	clock  *clock                  // nil without a timeout

	// Only the worker uses this. It is kept here so that a panic in After does not lose it.
	output Output

	// Batch.mu guards these, which are made when they are first needed.
	asking  chan struct{} // full while the call is in Ask
	backlog *backlog

	toldYes       atomic.Bool // one of its prompts has said yes
	refused       atomic.Bool // one of its calls of Ask has returned an error
	nestedEffects atomic.Bool // a call nested in this one has started, and is no read
}

func (r *record) newExecutionLocked() *execution {
	r.run = &execution{record: r}
	if !r.Kind.manages() {
		r.run.slot.limiter = r.batch.exec.limiter
	}
	return r.run
}

// execute takes what the call needs, in the one order that cannot deadlock, and runs
// it. An error means that it did not run.
func (x *execution) execute() error {
	b := x.batch
	defer b.flushJournal() // after all is released
	defer x.release()
	if x.Background {
		x.awaitFrontier(x.waitContext(), &b.delegated)
	}
	if err := x.acquire(); err != nil {
		return err
	}
	b.exec.grant.enter()
	defer b.exec.grant.leave()
	if err := b.journal.Load().writeStart(x.record); err != nil {
		return err
	}
	if err := b.exec.grant.permits(x.call, x.Access); err != nil {
		return err
	}
	f, dispatch, err := x.start()
	if err != nil {
		return err
	}
	defer f.close()
	x.conclude(f, x.invoke(f, dispatch))
	return nil
}

// acquire takes the call's locks, then a slot, then its brief lock.
func (x *execution) acquire() error {
	if err := x.lock(); err != nil {
		return err
	}
	err := x.slot.take(func() context.Context {
		x.announce(EventWaiting, Wait{Cause: CauseSlot})
		return x.waitContext()
	})
	if err != nil {
		return fmt.Errorf("not run: could not take a slot: %w", err)
	}
	x.lockBriefly(true)
	return nil
}

func (x *execution) release() {
	x.clock.stop()
	if x.cancel != nil {
		x.cancel(nil)
	}
	x.slot.retire()
	x.brief.release()
	x.locks.retire()
}

// awaitFrontier waits until f has passed all earlier calls, or ctx ends.
func (x *execution) awaitFrontier(ctx context.Context, f *frontier) {
	x.batch.mu.Lock()
	reached := f.reached(x.index)
	x.batch.mu.Unlock()
	select {
	case <-reached:
	case <-ctx.Done():
	}
}

// start is the last moment at which a call can be kept from running.
func (x *execution) start() (*frame, Dispatcher, error) {
	b := x.batch
	b.mu.Lock()
	defer b.mu.Unlock()
	if err := x.haltedLocked(); err != nil {
		return nil, nil, err
	}
	if x.locks.wereLost() {
		return nil, nil, fmt.Errorf("not run: %w", pathlock.ErrLost)
	}
	x.ctx = b.ctx
	if x.Kind == KindDelegate {
		x.ctx = withoutSink(x.ctx)
	}
	if x.outlivesCancel() {
		x.ctx = context.WithoutCancel(x.ctx)
	}
	timeout := cmp.Or(x.Timeout, b.exec.opts.Timeout)
	if x.outlivesCancel() || timeout > 0 || x.locks.canBeLost() {
		x.ctx, x.cancel = context.WithCancelCause(x.ctx)
		x.locks.watch(x.cancel)
	}
	if timeout > 0 {
		x.clock = startClock(timeout, func() { x.expire(timeout) })
	}
	if !x.changesNothing() {
		for outer := b.caller; outer != nil; outer = outer.batch.caller {
			outer.nestedEffects.Store(true)
		}
	}
	x.applyLooksLocked()
	x.state = running
	x.emitLocked(EventRunning, nil)
	return x.newFrame(x.ctx, x), intercepted(b.exec.dispatch, x.interceptors), nil
}

// outlivesCancel reports whether the call keeps a live context until Grace ends. A
// write to a remote sandbox does, since a canceled request may still land.
func (x *execution) outlivesCancel() bool {
	return x.Kind == KindWrite && !x.Apart && x.batch.exec.opts.Resolver != nil
}

// invoke runs the dispatcher and Options.After.
func (x *execution) invoke(ctx context.Context, dispatch Dispatcher) Result {
	b := x.batch
	defer b.exec.outdateInstructions(&x.footprint)
	defer x.tellWatchers()
	var err error
	x.output, err = dispatch(ctx, x.call)

	b.mu.Lock()
	pause, expired := x.pause, x.expired
	b.mu.Unlock()
	if pause == nil && errors.Is(err, ErrPause) {
		pause = err
	}
	if pause != nil {
		return x.paused(pause)
	}
	if err != nil && expired != nil {
		err = withCause(expired, err)
	}
	if x.locks.wereLost() {
		err = withCause(errLostWhileRunning, err)
	}
	result := Result{Call: x.call, Output: x.output, Status: statusOf(err), Err: err}
	if b.exec.opts.After == nil {
		return result
	}
	x.tellWatchers() // After may ask, and so let go of the locks
	changed := result
	b.exec.opts.After(ctx, &changed)
	return Result{Call: x.call, Output: changed.Output, Status: statusOf(changed.Err), Err: changed.Err}
}

// withCause returns cause, along with the tool's own error if that adds anything.
func withCause(cause, toolErr error) error {
	if toolErr == nil || errors.Is(cause, toolErr) {
		return cause
	}
	return fmt.Errorf("%w: %w", cause, toolErr)
}

// paused returns the result of a call that met ErrPause. Unless the tool has saved its
// state, whatever it made of that error, such as a text about a denial, is dropped.
func (x *execution) paused(cause error) Result {
	if saved, ok := x.output.Value.(json.RawMessage); ok && len(saved) > 0 && storeValue(saved) != nil {
		return Result{Call: x.call, Output: Output{Text: x.output.Text, Value: saved}, Status: StatusPaused, Err: cause}
	}
	if x.nestedEffects.Load() {
		err := errors.New("the tool could not pause for approval, since running it again would repeat the calls that it has made")
		return Result{Call: x.call, Output: x.output, Status: StatusFailed, Err: err}
	}
	return Result{Call: x.call, Status: StatusPaused, Err: cause}
}

// conclude stores the result before the locks are released. A remote lock can be
// slow to release, and Grace may end meanwhile.
func (x *execution) conclude(f *frame, result Result) {
	b := x.batch
	views := f.account.Views(result.wholeText())
	var known json.RawMessage
	if b.journal.Load() != nil && len(x.Writes) > 0 {
		known = b.seen.Export(x.Writes)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.journal.Load() != nil && b.ctx.Err() != nil {
		b.sweepLocked() // or a crash after this result would let a resumed batch run the canceled calls
	}
	if x.state == running {
		x.state, x.result, x.views = returned, result, views
		b.journal.Load().noteResultLocked(x.record, known)
	}
}
