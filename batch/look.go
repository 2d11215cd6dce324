package batch

import "slices"

// A look is a result of an inline batch that Wait has returned. It counts only for the
// calls added after it. An earlier Write of the file may not have run yet, and timing
// must not decide whether that Write is allowed.
type look struct {
	call *record
	from int // the first call that it counts for
}

func (b *Batch) lookLocked(l look) {
	if l.call.views == nil || l.call.looked {
		return
	}
	l.call.looked = true
	b.journal.Load().note(entry{Type: entryLook, Index: l.call.index, From: l.from})
	// A paused call has a result, but is still to run, on what the journal says was seen.
	if b.phase == ended || b.finished.next >= l.from && b.marks&markPaused == 0 {
		l.call.commitViews()
		return
	}
	if b.looks == nil {
		b.looks = make(map[string][]look)
	}
	key := "" // for a call that does not say which one file it shows
	if len(l.call.targets) == 1 {
		key = l.call.targets[0].key
	}
	b.looks[key] = append(b.looks[key], l)
}

// applyLooksLocked commits the looks that count for a call which is about to start.
func (r *record) applyLooksLocked() {
	b := r.batch
	if len(b.looks) == 0 || r.changesNothing() {
		return
	}
	// A file with hard links may have been read under any name.
	if r.fences() || slices.ContainsFunc(r.targets, func(t target) bool { return t.write && t.HardLinked }) {
		for key := range b.looks {
			b.commitLooksLocked(key, r.index)
		}
	}
	b.commitLooksLocked("", r.index)
	for _, t := range r.targets {
		b.commitLooksLocked(t.key, r.index)
	}
}

func (b *Batch) commitLooksLocked(key string, index int) {
	looks := b.looks[key]
	for ; len(looks) > 0 && looks[0].from <= index; looks = looks[1:] {
		looks[0].call.commitViews()
	}
	if len(looks) == 0 {
		delete(b.looks, key)
	} else {
		b.looks[key] = looks
	}
}
