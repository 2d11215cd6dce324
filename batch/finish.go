package batch

import "fmt"

// Finish ends the response, waits for the calls, and returns one result for
// each, in source order.
//
// streamErr is nil if the response was complete. Otherwise an open prompt or
// Options.Before is canceled, calls that have not started are skipped with an
// error that wraps streamErr, and running calls are left to finish.
//
// Later calls of Finish ignore streamErr and return the same results.
func (b *Batch) Finish(streamErr error) []Result { return b.finish(nil, streamErr) }

func (b *Batch) finish(last []record, streamErr error) []Result {
	if streamErr == nil {
		b.journalSeen()
	}
	if b.endResponse(last, streamErr) {
		b.drain()
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	for b.phase != ended {
		b.changed.Wait()
	}
	results := make([]Result, len(b.calls))
	for i, r := range b.calls {
		results[i] = r.result
	}
	return results
}

// endResponse reports false if the response had ended already.
func (b *Batch) endResponse(last []record, streamErr error) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.phase >= draining {
		return false
	}
	journaled := b.phase == restored // its journal says already how the response ended
	b.history = nil
	b.addLocked(last)
	b.phase, b.brokeOff = draining, b.brokeOff || streamErr != nil
	b.emit(EventComplete, streamErr)
	if !b.brokeOff && !journaled {
		b.journal.Load().note(entry{Type: entryComplete})
	}
	// After a cancellation nothing starts anyway, and the calls are reported as canceled.
	if streamErr != nil && b.ctx.Err() == nil {
		b.stopLocked(-1, brokeOff(streamErr))
	}
	b.launchAllLocked()
	b.prep.wakeLocked()
	b.changed.Broadcast() // the number of calls is known, so Results may find more to be final
	return true
}

func brokeOff(cause error) error { return fmt.Errorf("not run: the response broke off: %w", cause) }

// drain waits for the calls, and makes their results final.
func (b *Batch) drain() {
	b.flushJournal()
	b.mu.Lock()
	allFinished := b.finished.reached(len(b.calls))
	b.mu.Unlock()
	<-allFinished

	b.closeJournal()
	b.mu.Lock()
	b.budget.shareOut(b.calls, len(b.calls))
	b.emit(EventEnd, nil)
	abandoning := b.abandoning
	b.mu.Unlock()

	if b.stopCancel != nil {
		b.stopCancel()
	}
	if !abandoning {
		_ = b.group.Wait() // errors are results, so the group has none
	}
	b.markSeen()
	// The caller of a nested batch may hold locks, and should not wait for a slow handler. If
	// its events go to the same queue, the outer batch waits for both.
	if events := b.exec.events; events != nil && (b.caller == nil || b.caller.batch.exec.events != events) {
		events.flush(b.ctx, b.exec.opts.Grace)
	}
	b.unnest()

	b.mu.Lock()
	defer b.mu.Unlock()
	b.phase = ended
	b.changed.Broadcast()
}
