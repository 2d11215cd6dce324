package batch

// While a call is parked in preparation, two sorts of later call may pass it.
//
//   - A call that is apart does not depend on it. It passes only if there is no
//     Before hook, which would otherwise see the calls out of order.
//   - A control passes calls that wait for a delegate to settle. Otherwise
//     [Task, Read, TaskStop] could never stop the delegate.

// A scout is how far preparation has looked ahead for each sort. Batch.mu guards it.
type scout struct {
	nextApart   int
	nextControl int
	control     *record // the latest control that passed
}

// An earlyDeclaration keeps the outcome of declaring a call until the call's turn.
type earlyDeclaration struct {
	declaration
	err error
}

// declared returns the call's declaration, which a scout may have made already.
func (r *record) declared() (declaration, error) {
	r.batch.mu.Lock()
	early := r.early
	r.batch.mu.Unlock()
	if early != nil {
		return early.declaration, early.err
	}
	return r.batch.exec.declare(r.call)
}

// isFinishedLocked reports whether r is finished or nil.
func (r *record) isFinishedLocked() bool { return r == nil || r.state == finished }

// scoutLocked takes one step ahead of the parked call, and reports whether there was
// one to take. It lets go of the mutex while the host's code runs.
func (p *preparer) scoutLocked(parked *record, settling bool) bool {
	return p.seekApartLocked(parked) || settling && p.seekControlLocked(parked)
}

func (p *preparer) seekApartLocked(parked *record) bool {
	b := p.batch
	o := &b.exec.opts
	p.nextApart = max(p.nextApart, parked.index+1)
	if o.Before != nil || o.Policy == Serial || o.Tools[parked.call.Name] == nil || p.nextApart == len(b.calls) {
		return false
	}
	r := b.calls[p.nextApart]
	switch {
	case o.Tools[r.call.Name] == nil, r.unplanned && r.result.Err != nil:
		return false // later calls may have to wait for this one, which is not in the plan yet
	case r.state != queued: // it has been refused, or has passed already
	case r.early == nil:
		p.declareEarlyLocked(r)
		return true
	case r.early.err != nil && o.SkipAfterFailure:
		return false // it will count as an unknown tool that failed
	case r.early.err == nil && r.early.Apart:
		p.passLocked(r, func() { p.admit(r, p.place(r)) })
	}
	p.nextApart++
	return true
}

func (p *preparer) seekControlLocked(parked *record) bool {
	b := p.batch
	p.nextControl = max(p.nextControl, parked.index+1)
	// A control still runs alone. It also stays in its place after a pause or a failure that
	// might keep it from running, since only the plan knows whether it depends on that.
	quiet := b.finished.next >= parked.index && p.control.isFinishedLocked()
	if !quiet || b.exec.blockedBy(b.marks) != nil || p.nextControl == len(b.calls) {
		return false
	}
	r := b.calls[p.nextControl]
	switch {
	case r.state != queued: // it has been refused, or has passed already
	case r.early == nil:
		p.declareEarlyLocked(r)
		return true
	case r.early.err != nil: // it will be rejected in its turn
	case r.early.Kind == KindDelegate:
		return false // the control may be meant for this delegate
	case r.early.Kind == KindControl:
		p.passLocked(r, func() { p.prepareControl(r) })
		return true
	}
	p.nextControl++
	return true
}

func (p *preparer) declareEarlyLocked(r *record) {
	call, early := r.call, new(earlyDeclaration)
	p.batch.mu.Unlock()
	early.err = contain(func() (err error) {
		early.declaration, err = p.batch.exec.declare(call)
		return err
	})
	p.batch.mu.Lock()
	r.early = early
}

// passLocked runs prepare for r, out of its turn.
func (p *preparer) passLocked(r *record, prepare func()) {
	if !r.beginPreparingLocked() {
		return
	}
	p.batch.mu.Unlock()
	defer p.batch.mu.Lock()
	err := contain(func() error {
		prepare()
		return nil
	})
	if err != nil {
		p.admit(r, err)
	}
}

// prepareControl starts a control with a node that waits for nothing. It enters the
// plan later, in its own turn.
func (p *preparer) prepareControl(r *record) {
	b := p.batch
	d, _ := r.declared() // the scout has seen that there is no error
	b.mu.Lock()
	r.footprint, r.node, r.unplanned = footprint{declaration: d}, &node{index: r.index, owner: r}, true
	p.control = r
	b.mu.Unlock()

	err := r.check()
	if err == nil {
		err = b.hold().permits(b.exec, &r.footprint)
	}
	rewritten := false
	if err == nil && b.exec.opts.Before != nil && !r.approved {
		rewritten, err = r.before()
	}
	if !rewritten {
		p.admit(r, err)
		return
	}
	// It may be no control any more, so it goes back to be declared again.
	b.mu.Lock()
	defer b.mu.Unlock()
	r.node, r.unplanned, p.control = nil, false, nil
	if r.state == preparing {
		r.state = queued
		r.haltLocked()
	}
}
