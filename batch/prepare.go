package batch

import (
	"bytes"
	"context"
	"errors"

	"github.com/toolbatch/toolbatch/preflight"
)

// Preparation runs on one goroutine for each batch, which takes the calls in
// source order and exits when it has caught up. The methods here take b.mu
// themselves, and never hold it while the host's code runs.

// startPreparing needs b.mu.
func (b *Batch) startPreparing() {
	if !b.preparing && b.prepared < len(b.calls) {
		b.preparing = true
		go b.prepareAll()
	}
}

func (b *Batch) prepareAll() {
	var r *record
	defer func() {
		if r == nil {
			return
		}
		// A Goexit cannot be stopped, so a new goroutine takes the rest.
		r.admit(newPanicError(recover()))
		go b.prepareAll()
	}()
	for r = b.nextToPrepare(); r != nil; r = b.nextToPrepare() {
		r.admit(r.prepare())
	}
}

func (b *Batch) nextToPrepare() *record {
	b.mu.Lock()
	defer b.mu.Unlock()
	for b.prepared < len(b.calls) {
		r := b.calls[b.prepared]
		b.prepared++
		if r.state != queued {
			continue
		}
		if err := r.halted(); err != nil {
			r.refuse(err)
			continue
		}
		r.state = preparing
		r.emit(EventPreparing, nil)
		return r
	}
	b.preparing, b.folder = false, lastFolder{}
	return nil
}

func (r *record) prepare() error {
	if err := r.place(); err != nil {
		return err
	}
	if r.batch.exec.opts.Before != nil {
		rewritten, err := r.before()
		if err == nil && rewritten {
			err = r.place()
		}
		if err != nil {
			return err
		}
	}
	return r.batch.rules.apply(r)
}

// place declares and resolves the call, and enters it in the plan.
func (r *record) place() error {
	b := r.batch
	access, err := b.exec.declare(r.call)
	if err != nil {
		return err
	}
	if !access.Kind.manages() && len(b.fences) > 0 {
		if err := r.awaitFences(); err != nil {
			return err
		}
	}
	f, err := r.resolve(access)
	if err != nil {
		return err
	}
	if err := b.hold.permits(b.exec, &f); err != nil {
		return err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if err := r.halted(); err != nil {
		return err
	}
	r.footprint = f
	r.enterPlan()
	if !f.Kind.declared() {
		b.fences = append(b.fences, r)
	}
	return nil
}

// enterPlan needs b.mu.
func (r *record) enterPlan() {
	n := &r.firstNode
	if r.node != nil {
		// Rewritten. The first place has done its waiting and nobody is behind it yet.
		r.node.finish(false, launchOwner)
		n = new(node)
	}
	n.index, n.owner, r.node = r.index, r, n
	r.batch.plan.add(n, &r.footprint)
}

// awaitFences waits for the earlier calls that may change where a path leads.
// Under every policy this call would wait for them anyway.
func (r *record) awaitFences() error {
	b := r.batch
	b.mu.Lock()
	defer b.mu.Unlock()
	for ; len(b.fences) > 0; b.fences = b.fences[1:] {
		fence := b.fences[0]
		b.folder = lastFolder{}
		if fence == r {
			continue // from before it was rewritten
		}
		if err := r.awaitCall(fence, CauseKind); err != nil {
			return err
		}
		settled := func() bool { return fence.unsettled == 0 }
		if err := r.await(settled, Wait{Cause: CauseSettle, Calls: []int{fence.index}}); err != nil {
			return err
		}
	}
	return nil
}

func (r *record) resolve(access Access) (footprint, error) {
	b := r.batch
	ctx := b.ctx
	if b.exec.opts.Resolver != nil {
		ctx = r.hookContext()
	}
	f, err := b.exec.resolve(ctx, access, &b.folder)
	if !errors.Is(err, preflight.ErrUnresolved) {
		return f, err
	}
	// An earlier write may yet create the missing folder. A barrier would wait
	// for it too, and with a second look the call can still take its locks.
	if err := r.awaitAllEarlier(); err != nil {
		return f, err
	}
	if f, err = b.exec.resolve(ctx, access, &b.folder); errors.Is(err, preflight.ErrUnresolved) {
		return f, nil
	}
	return f, err
}

func (r *record) awaitAllEarlier() error {
	b := r.batch
	b.mu.Lock()
	defer b.mu.Unlock()
	for b.leading < r.index {
		if err := r.awaitCall(b.calls[b.leading], CauseKind); err != nil {
			return err
		}
	}
	return nil
}

// before runs the host's hook, and reports whether it changed the call.
func (r *record) before() (rewritten bool, err error) {
	b := r.batch
	ctx, err := r.awaitTurn()
	if err != nil {
		return false, err
	}
	defer ctx.close()
	b.folder = lastFolder{}
	call := r.call
	call.Args = bytes.Clone(call.Args) // so that a change in place is seen
	if err := b.exec.opts.Before(ctx, &call); err != nil {
		return false, err
	}
	call.ID = r.call.ID // the result must still pair with the model's call
	if call.equal(r.call) {
		return false, nil
	}
	call.Args = bytes.Clone(call.Args)
	b.mu.Lock()
	defer b.mu.Unlock()
	if err := r.halted(); err != nil {
		return false, err
	}
	r.call = call
	return true, nil
}

// awaitTurn waits for the calls that this one waits for, and returns the context for Before.
func (r *record) awaitTurn() (*frame, error) {
	r.batch.mu.Lock()
	defer r.batch.mu.Unlock()
	if err := r.await(func() bool { return r.node.blockers == 0 }, r.node.reasons()...); err != nil {
		return nil, err
	}
	if err := r.blocked(); err != nil {
		return nil, err
	}
	// What the hook reads, say to preview a diff, must not change the prompt.
	return r.newFrame(withoutSink(r.waitContext())), nil
}

func (r *record) hookContext() context.Context {
	r.batch.mu.Lock()
	defer r.batch.mu.Unlock()
	return r.waitContext()
}

// awaitCall needs b.mu.
func (r *record) awaitCall(earlier *record, cause Cause) error {
	return r.await(func() bool { return earlier.state == finished }, Wait{Cause: cause, Calls: []int{earlier.index}})
}

// await holds up preparation until done is true or the call halts. It needs b.mu.
func (r *record) await(done func() bool, why ...Wait) error {
	if done() {
		return nil
	}
	r.batch.folder = lastFolder{}
	r.emit(EventWaiting, nil, why...)
	for !done() {
		if err := r.halted(); err != nil {
			return err
		}
		r.batch.progress.Wait()
	}
	r.emit(EventPreparing, nil)
	return r.halted()
}

// admit ends the call's preparation.
func (r *record) admit(err error) {
	b := r.batch
	b.mu.Lock()
	defer b.mu.Unlock()
	if err == nil {
		err = r.halted()
	}
	if err != nil {
		if r.node == nil && b.exec.opts.SkipAfterFailure && r.halted() == nil {
			r.enterPlan() // as a barrier, since nobody knows what it would have touched
		}
		r.refuse(err)
		return
	}
	r.state = planned
	if waits := r.pendingWaits(); len(waits) > 0 {
		r.emit(EventWaiting, nil, waits...)
	}
	r.launch()
}

func (r *record) pendingWaits() []Wait {
	if r.batch.exec.events == nil {
		return nil
	}
	waits := r.node.reasons()
	if r.awaitsResponse() {
		waits = append(waits, Wait{Cause: CauseResponse})
	}
	return waits
}
