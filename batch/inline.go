package batch

// Inline marks a nested batch as a tool's own work, such as a script, and not a
// model's response. Call it before the first Add, or after [Executor.Resume].
//
// The batch is eager and has no budget, and [Batch.Wait] waits for its one call
// alone. Only a result that Wait has returned counts as seen, by the tool and for the
// calls that it adds afterwards. [Stop] and [Started] in one of its calls count for
// the tool's call too. If it was resumed, it goes on at the first Add or Wait, and
// takes more calls.
//
// A canceled tool that has begun such a batch is abandoned a tenth of Options.Grace later
// than its calls are, so that it can still return and say what they did.
func (b *Batch) Inline() {
	if b.caller != nil {
		b.caller.inlines.Store(true)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.inline, b.eager, b.budget.total = true, true, -1
}

// reopenLocked lets a resumed inline batch go on. Nothing starts at Inline itself,
// since Journal may come after it.
func (b *Batch) reopenLocked() {
	if !b.inline || b.phase != restored {
		return
	}
	b.phase, b.history = streaming, nil
	if !b.brokeOff {
		b.journal.Load().note(entry{Type: entryReopen})
	}
	b.prep.wakeLocked()
}

// inlinedIn returns the running call whose own work the batch is, or nil.
func (b *Batch) inlinedIn() *record {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.inline || b.caller == nil {
		return nil
	}
	return b.caller.record
}
