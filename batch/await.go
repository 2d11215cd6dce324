package batch

// These are the points at which preparation waits, so that it sees what a plain loop would show it.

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

// awaitTurn waits for the calls that this one waits for.
func (r *record) awaitTurn() error {
	r.batch.mu.Lock()
	defer r.batch.mu.Unlock()
	if err := r.await(func() bool { return r.node.blockers == 0 }, r.node.reasons()...); err != nil {
		return err
	}
	return r.blocked()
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
