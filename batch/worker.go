package batch

// Calls that are free to go wait in b.ready for a worker, a goroutine of the
// batch's errgroup. While that queue is not empty, some worker is always on its
// way to it, so a call never waits for another to return. Quick calls still share
// a worker, which spares each the cost of a new goroutine growing its stack.

func (r *record) awaitsResponse() bool {
	return r.Kind != KindRead && !r.batch.complete && !r.batch.exec.opts.EagerEffects
}

// launch hands the call to a worker, if nothing in the batch holds it back.
// A halted call is left for the sweep.
func (r *record) launch() {
	if r.state != planned || r.node.blockers > 0 || r.awaitsResponse() || r.halted() != nil {
		return
	}
	b := r.batch
	r.state = acquiring
	if b.ready == nil {
		b.ready = r
	} else {
		b.lastReady.nextReady = r
	}
	b.lastReady = r
	b.ensureWorker()
}

// ensureWorker needs b.mu.
func (b *Batch) ensureWorker() {
	if b.ready != nil && b.seekers == 0 {
		b.seekers++
		b.group.Go(b.work)
	}
}

// work runs ready calls until there is none, or one does not return normally.
func (b *Batch) work() error {
	var r *record
	var output Output
	defer func() {
		if r != nil {
			err := newPanicError(recover())
			b.mu.Lock()
			defer b.mu.Unlock()
			r.report(output, err)
		}
	}()
	b.mu.Lock()
	for b.ready != nil {
		r, b.ready = b.ready, b.ready.nextReady
		b.seekers--
		b.ensureWorker()
		b.mu.Unlock()

		output = Output{}
		err := r.run(&output)

		b.mu.Lock()
		b.seekers++
		r.report(output, err)
		r = nil
	}
	b.seekers--
	b.mu.Unlock()
	return nil
}

// report needs b.mu.
func (r *record) report(output Output, err error) {
	if r.state == running {
		r.finish(statusOf(err), output, err)
	} else {
		r.refuse(err)
	}
}
