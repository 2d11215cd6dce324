package batch

import "fmt"

// abandon gives up on a call whose Grace has ended. The call frees its slot, but
// keeps its locks until it really returns.
func (r *record) abandon() {
	b := r.batch
	b.mu.Lock()
	x := r.run
	// A call of its inline batch may be abandoned at this very moment. That frees the
	// tool to return, and only the tool can tell the model what its other calls have done.
	if x != nil && r.state == running && x.inlines.Swap(false) {
		r.grace.Reset(b.exec.opts.Grace / 10)
		b.mu.Unlock()
		return
	}
	b.mu.Unlock()
	if x != nil { // first, so that the slot is free when the result is seen
		x.slot.retire()
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if r.state == finished {
		return
	}
	b.abandoning = true
	switch r.state {
	case returned:
		r.finishLocked(r.result) // only a slow Locker or journal is left
	case acquiring:
		r.refuseLocked(nil) // it is halted, so it is certain not to run
	default:
		err := r.abandonedLocked()
		if r.state == running && r.run.cancel != nil {
			r.run.cancel(err)
		}
		if r.turn.isOpen() {
			r.turn.drop()
		}
		r.finishLocked(Result{Call: r.call, Status: StatusAbandoned, Err: err})
	}
}

func (r *record) abandonedLocked() error {
	b := r.batch
	what, when, cause := "outcome unknown: the tool", "the batch ended", b.ctx.Err()
	if r.state == preparing {
		what = "not run: a hook"
	}
	if r.expired != nil {
		when, cause = "it was canceled", r.expired
	} else if cause == nil {
		cause = b.stopErr
	}
	return fmt.Errorf("abandoned, %s had not returned %v after %s: %w", what, b.exec.opts.Grace, when, cause)
}
