package batch

import (
	"bytes"
	"slices"
)

// journalSeen writes what the reader knows of the files of the calls that are still to
// run, so that another process can tell whether a Write may replace them.
func (b *Batch) journalSeen() {
	j := b.journal.Load()
	if j == nil || b.seen.Empty() {
		return
	}
	var pending []Call
	b.mu.Lock()
	for _, r := range b.calls {
		if b.phase != ended && (r.state != finished || r.result.Status == StatusPaused) {
			pending = append(pending, r.call)
		}
	}
	b.mu.Unlock()
	var names []string
	for _, call := range pending {
		f, _ := b.exec.foresee(b.ctx, call) // a call with an error writes nothing
		names = append(names, f.Writes...)
	}
	if j.known != nil { // or each resume would repeat all that is still to come
		names = slices.DeleteFunc(names, func(name string) bool {
			return bytes.Equal(j.known.Export([]string{name}), b.seen.Export([]string{name}))
		})
	}
	if seen := b.seen.Export(names); seen != nil {
		j.note(entry{Type: entrySeen, Seen: seen})
	}
}
