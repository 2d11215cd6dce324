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
	if r.batch.rules != nil && r.batch.exec.opts.SkipAfterFailure {
		// Timing must not decide whether a call that is skipped changes the prompt.
		if err := r.awaitTurn(); err != nil {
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

// before runs the host's hook, and reports whether it changed the call.
func (r *record) before() (rewritten bool, err error) {
	b := r.batch
	if err := r.awaitTurn(); err != nil {
		return false, err
	}
	// What the hook reads, say to preview a diff, must not change the prompt.
	ctx := r.newFrame(withoutSink(r.hookContext()), false)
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

func (r *record) hookContext() context.Context {
	r.batch.mu.Lock()
	defer r.batch.mu.Unlock()
	return r.waitContext()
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
