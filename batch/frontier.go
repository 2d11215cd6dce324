package batch

// A frontier moves along the calls of a batch, past each one for which some condition
// holds. Each waiter has a channel of its own, so that a step wakes only those that it frees.
// Batch.mu guards it.
type frontier struct {
	next    int // the first call that it has not passed
	waiting map[int]chan struct{}
}

// reached returns a channel that is closed once all calls before index are passed.
func (f *frontier) reached(index int) <-chan struct{} {
	if f.waiting[index] != nil {
		return f.waiting[index]
	}
	c := make(chan struct{})
	if f.next >= index {
		close(c)
		return c
	}
	if f.waiting == nil {
		f.waiting = make(map[int]chan struct{})
	}
	f.waiting[index] = c
	return c
}

func (f *frontier) advance(calls []*record, passes func(*record) bool) {
	for f.next < len(calls) && passes(calls[f.next]) {
		f.next++
		if c := f.waiting[f.next]; c != nil {
			close(c)
			delete(f.waiting, f.next)
		}
	}
}

// advanceLocked moves the batch's frontiers after a call was planned, answered or finished.
// Until a call is planned, Before may still change its kind.
func (b *Batch) advanceLocked() {
	b.finished.advance(b.calls, func(r *record) bool { return r.state == finished })
	b.asked.advance(b.calls, func(r *record) bool {
		return r.state == finished || r.run != nil && r.run.toldYes.Load() || r.state >= planned && r.Kind == KindDelegate
	})
	b.delegated.advance(b.calls, func(r *record) bool {
		return r.state == finished || r.state >= planned && r.Kind != KindDelegate
	})
}
