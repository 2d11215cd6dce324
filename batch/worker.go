package batch

// Calls that are free to go wait in Batch.ready for a worker, a goroutine of the
// batch's errgroup. While that queue is not empty, some worker is always on its
// way to it, so a call never waits for another to return. Quick calls still share
// a worker, which spares each the cost of a new goroutine growing its stack.

func (r *record) awaitsResponseLocked() bool {
	return r.order != KindRead && r.batch.phase == streaming && !r.batch.eager
}

func launchOwnerLocked(n *node) { n.owner.launchLocked() }

func (b *Batch) launchAllLocked() {
	for _, r := range b.calls[b.finished.next:] {
		r.launchLocked()
	}
}

// launchLocked hands the call to a worker, if nothing in the batch holds it back.
// A halted call is left for the sweep.
func (r *record) launchLocked() {
	if r.state != planned || r.node.blockers > 0 || r.awaitsResponseLocked() || r.haltedLocked() != nil {
		return
	}
	r.state = acquiring
	r.batch.ready = append(r.batch.ready, r)
	r.batch.ensureWorkerLocked()
}

func (b *Batch) ensureWorkerLocked() {
	if len(b.ready) > 0 && b.seekers == 0 {
		b.seekers++
		b.group.Go(b.work)
	}
}

// work runs ready calls until there is none, or until one panics or calls Goexit.
func (b *Batch) work() error {
	var x *execution // not nil while the host's code may run
	defer func() {
		if x == nil {
			return
		}
		err := newPanicError(recover())
		b.mu.Lock()
		x.reportLocked(err)
		b.mu.Unlock()
		b.flushJournal()
	}()
	b.mu.Lock()
	for len(b.ready) > 0 {
		r := b.ready[0]
		b.ready = b.ready[1:]
		if err := r.blockedLocked(); err != nil {
			r.refuseLocked(err)
			continue
		}
		b.seekers--
		b.ensureWorkerLocked()
		x = r.newExecutionLocked()
		b.mu.Unlock()

		err := x.execute()

		b.mu.Lock()
		b.seekers++ // first, so that this worker takes a call that the report frees
		x.reportLocked(err)
		x = nil
	}
	b.seekers--
	b.mu.Unlock()
	b.flushJournal()
	return nil
}

// reportLocked finishes the call. err is why it did not run, or a panic of the host's code.
func (x *execution) reportLocked(err error) {
	r := x.record
	switch r.state {
	case returned:
		r.finishLocked(r.result)
	case running:
		r.finishLocked(Result{Call: r.call, Output: x.output, Status: StatusFailed, Err: err})
	default:
		r.refuseLocked(err)
	}
}
