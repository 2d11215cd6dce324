package batch

import "cmp"

// A preparer takes the calls of a batch in source order, on one goroutine, which
// exits when it has caught up.
type preparer struct {
	batch *Batch

	// Only that goroutine uses these.
	folder knownFolder
	rules  *rules    // nil without a sink
	fences []*record // earlier calls that may change where a path leads, and that it has not waited for
	// fenceMarks are those of the fences that it has waited for.
	fenceMarks mark
	waitedFor  int // awaitAllEarlier has dealt with the calls before this one

	// Batch.mu guards these.
	scout
	active bool    // the goroutine is running
	next   int     // the first call that it has not taken
	parked *record // the call that is waiting for earlier ones, if any
}

// wakeLocked tells preparation that there are new calls.
func (p *preparer) wakeLocked() {
	if p.active {
		if p.parked != nil {
			p.batch.changed.Broadcast() // a new call may be able to pass the parked one
		}
	} else if p.next < len(p.batch.calls) {
		p.active = true
		go p.prepareAll()
	}
}

func (p *preparer) prepareAll() {
	p.folder.forget()
	var r *record
	defer func() {
		if r == nil {
			return
		}
		// The host's code panicked or called Goexit. A Goexit cannot be stopped,
		// so a new goroutine takes the remaining calls.
		p.admit(r, newPanicError(recover()))
		go p.prepareAll()
	}()
	for {
		var done bool
		r, done = p.take()
		switch {
		case r == nil:
			return
		case done:
			p.planFinished(r)
		default:
			p.admit(r, p.prepare(r))
		}
	}
}

// take returns the next call that needs work, or nil. done means that it only has to enter the plan.
func (p *preparer) take() (r *record, done bool) {
	b := p.batch
	b.mu.Lock()
	defer b.mu.Unlock()
	for p.next < len(b.calls) {
		r := b.calls[p.next]
		p.next++
		othersMayFollow := b.phase == streaming || b.finished.next < len(b.calls)
		if r.unplanned && r.result.Err != nil && othersMayFollow {
			return r, true
		}
		if r.beginPreparingLocked() {
			return r, false
		}
	}
	p.active = false
	return nil, false
}

// beginPreparingLocked reports false if the call is not queued, or is halted.
func (r *record) beginPreparingLocked() bool {
	if r.state != queued {
		return false
	}
	if err := r.haltedLocked(); err != nil {
		r.refuseLocked(err)
		return false
	}
	r.state = preparing
	r.emitLocked(EventPreparing, nil)
	return true
}

func (p *preparer) prepare(r *record) error {
	e := p.batch.exec
	if err := p.place(r); err != nil {
		return err
	}
	if e.opts.Before != nil && !r.approved {
		if err := p.awaitBlockers(r); err != nil {
			return err
		}
		rewritten, err := r.before()
		p.folder.forget()
		if err == nil && rewritten {
			err = p.place(r)
		}
		if err != nil {
			return err
		}
	}
	if p.rules == nil {
		return nil
	}
	if e.opts.SkipAfterFailure {
		// Timing must not decide whether a call that is skipped changes the prompt.
		if err := p.awaitBlockers(r); err != nil {
			return err
		}
	}
	return p.applyRules(r)
}

// admit ends the call's preparation.
func (p *preparer) admit(r *record, err error) {
	if !r.planOrRefuse(err) {
		p.batch.flushJournal()
	}
}

func (r *record) planOrRefuse(err error) (admitted bool) {
	b := r.batch
	b.mu.Lock()
	defer b.mu.Unlock() // a method of the host's error may panic
	halt := r.haltedLocked()
	if err != nil || halt != nil {
		if r.node == nil && b.exec.opts.SkipAfterFailure && halt == nil {
			r.enterPlanLocked(cmp.Or(r.standIn, new(footprint)))
		}
		r.refuseLocked(err)
		return false
	}
	r.state = planned
	if waits := r.waitsLocked(); len(waits) > 0 {
		r.emitLocked(EventWaiting, nil, waits...)
	}
	b.advanceLocked()
	r.launchLocked()
	return true
}

func (r *record) waitsLocked() []Wait {
	if r.batch.exec.events == nil {
		return nil
	}
	waits := r.node.reasons()
	if r.awaitsResponseLocked() {
		waits = append(waits, Wait{Cause: CauseResponse})
	}
	return waits
}
