package batch

import (
	"errors"

	"github.com/toolbatch/toolbatch/preflight"
)

// place declares and resolves the call, and enters it in the plan.
func (p *preparer) place(r *record) error {
	b := p.batch
	d, err := r.declared()
	if err != nil {
		return err
	}
	if b.exec.opts.SkipAfterFailure {
		r.standIn = new(d.standIn())
	}
	f, err := p.resolve(r, d)
	if err == nil {
		err = f.check()
	}
	if err == nil {
		err = b.hold().permits(b.exec, &f)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if halt := r.haltedLocked(); halt != nil {
		return halt
	}
	if err != nil {
		// Behind a paused barrier the paths were resolved too early, so the error may be wrong.
		if blocked := b.exec.blockedBy(p.fenceMarks); blocked != nil && !d.Apart {
			return blocked
		}
		return err
	}
	r.footprint = f
	r.enterPlanLocked(&r.footprint)
	if f.fences() {
		p.fences = append(p.fences, r)
	}
	return nil
}

func (p *preparer) resolve(r *record, d declaration) (footprint, error) {
	b := p.batch
	if !d.Kind.manages() && !d.Apart {
		if err := p.awaitFences(r); err != nil {
			return footprint{}, err
		}
	}
	ctx := b.ctx
	if b.exec.opts.Resolver != nil {
		ctx = r.waitContext()
	}
	f, err := b.exec.resolve(ctx, d, &p.folder)
	if !errors.Is(err, preflight.ErrUnresolved) {
		return f, err
	}
	// An earlier write may yet create the missing folder. A barrier would wait for
	// that write too, and after a second look the call may not have to be one.
	if err := p.awaitAllEarlier(r); err != nil {
		return f, err
	}
	f, err = b.exec.resolve(ctx, d, &p.folder)
	if errors.Is(err, preflight.ErrUnresolved) {
		return f, nil
	}
	return f, err
}

func (r *record) enterPlanLocked(f *footprint) {
	if r.node != nil {
		// Before has rewritten the call. Its first node has done its waiting, and no call is behind it yet.
		r.node.finish(0, launchOwnerLocked)
	}
	r.node = &node{index: r.index, owner: r}
	r.batch.plan.add(r.node, f)
}

// planFinished enters in the plan a call that did not succeed and has its result
// already, from a journal or from passing other calls, so that later calls take on its mark.
func (p *preparer) planFinished(r *record) {
	b := p.batch
	f, err := b.exec.foresee(b.ctx, r.call)
	b.mu.Lock()
	defer b.mu.Unlock()
	if err != nil && r.result.Status == StatusRejected && !b.exec.opts.SkipAfterFailure {
		return
	}
	r.enterPlanLocked(&f)
	r.node.finish(markOf(r.result.Status), launchOwnerLocked)
}
