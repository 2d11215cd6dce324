package batch

import (
	"cmp"
	"context"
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
	inlines       atomic.Bool // it has begun an inline batch, and its Grace has not been extended for that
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
	return x.runIfAllowed()
}

func (x *execution) runIfAllowed() error {
	b := x.batch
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
