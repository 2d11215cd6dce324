package batch

// These are the points at which preparation waits, so that it sees what a plain loop would show it.

// awaitFences waits for the earlier calls that may change where a path leads, and
// for the delegates that they started. Under every policy r would wait for them anyway.
func (p *preparer) awaitFences(r *record) error {
	if len(p.fences) == 0 {
		return nil
	}
	p.folder.forget()
	b := p.batch
	b.mu.Lock()
	defer b.mu.Unlock()
	for ; len(p.fences) > 0; p.fences = p.fences[1:] {
		fence := p.fences[0]
		if fence == r {
			continue // r was a fence itself, until Before rewrote it
		}
		if err := p.awaitCallLocked(r, fence, CauseKind); err != nil {
			return err
		}
		p.fenceMarks |= fence.node.marks
		settled := func() bool { return fence.unsettled == 0 && p.control.isFinishedLocked() }
		if err := p.awaitLocked(r, settled, Wait{Cause: CauseSettle, Calls: []int{fence.index}}); err != nil {
			return err
		}
	}
	return nil
}

// awaitAllEarlier waits for the calls before r, but for those that are apart, which cannot change a path.
func (p *preparer) awaitAllEarlier(r *record) error {
	b := p.batch
	b.mu.Lock()
	defer b.mu.Unlock()
	p.waitedFor = max(p.waitedFor, b.finished.next)
	for ; p.waitedFor < r.index; p.waitedFor++ {
		earlier := b.calls[p.waitedFor]
		if earlier.Apart {
			continue
		}
		if err := p.awaitCallLocked(r, earlier, CauseKind); err != nil {
			return err
		}
	}
	return nil
}

// awaitBlockers waits for the calls that r waits for in the plan.
func (p *preparer) awaitBlockers(r *record) error {
	p.batch.mu.Lock()
	defer p.batch.mu.Unlock()
	if err := p.awaitLocked(r, func() bool { return r.node.blockers == 0 }, r.node.reasons()...); err != nil {
		return err
	}
	return r.blockedLocked()
}

func (p *preparer) awaitCallLocked(r, earlier *record, cause Cause) error {
	return p.awaitLocked(r, func() bool { return earlier.state == finished }, Wait{Cause: cause, Calls: []int{earlier.index}})
}

// awaitLocked parks r until done is true or r halts. Meanwhile it prepares the
// later calls that need not wait for r.
func (p *preparer) awaitLocked(r *record, done func() bool, why ...Wait) error {
	if done() {
		return nil
	}
	r.emitLocked(EventWaiting, nil, why...)
	p.folder.forget()
	p.parked = r
	defer func() { p.parked = nil }()
	settling := len(why) > 0 && why[0].Cause == CauseSettle
	for !done() {
		if err := r.haltedLocked(); err != nil {
			return err
		}
		if !p.scoutLocked(r, settling) {
			p.batch.changed.Wait()
		}
	}
	r.emitLocked(EventPreparing, nil)
	return r.haltedLocked()
}
