package ledger

import "slices"

// maxRevisions bounds the history of a file that is edited and never read in full.
const maxRevisions = 32

// A history is what a reader knows of one file. It is never changed in place.
type history struct {
	// ID is that of the File when it was last met.
	ID string `json:"id,omitempty"`
	// Stamp is when the last revision was on disk.
	Stamp int64 `json:"stamp"`
	// Changed means that the reader knew an earlier content, which somebody else replaced.
	Changed bool `json:"changed,omitempty"`
	// Revisions lead from one to the next by the reader's own edits. The earlier
	// ones are kept because a view of them may still be committed.
	Revisions []revision `json:"revisions"`
}

type revision struct {
	Version Version `json:"version"`
	Seen    lines   `json:"seen,omitempty"`
	Next    splice  `json:"next,omitzero"`
}

func sighting(f File, stamp int64, seen lines) history {
	return history{ID: f.ID, Stamp: stamp, Revisions: []revision{{Version: f.Version, Seen: seen}}}
}

func (h history) known() bool { return len(h.Revisions) > 0 }

func (h history) current() revision { return h.Revisions[len(h.Revisions)-1] }

// merge returns the later of two histories, with what the earlier adds to it.
func merge(earlier, later history) history {
	if earlier.Stamp > later.Stamp {
		earlier, later = later, earlier
	}
	if !earlier.known() {
		return later
	}
	// The later one may go on from a revision of the earlier.
	join := len(earlier.Revisions) - 1
	for join >= 0 && earlier.Revisions[join].Version != later.Revisions[0].Version {
		join--
	}
	revisions := slices.Concat(earlier.Revisions[:max(join, 0)], later.Revisions)
	related := false
	for i := range revisions {
		r := &revisions[i]
		for _, old := range earlier.Revisions {
			if old.Version == r.Version {
				r.Seen, related = union(r.Seen, old.Seen), true
			}
		}
		if i > 0 {
			r.Seen = union(r.Seen, revisions[i-1].Next.apply(revisions[i-1].Seen))
		}
	}
	later.Revisions = revisions
	later.Changed = later.Changed || earlier.Changed || !related
	return later.trimmed()
}

// trimmed drops the revisions that are not worth keeping. It may change h.Revisions.
func (h history) trimmed() history {
	if h.current().Seen.firstGap() == 0 {
		h.Changed, h.Revisions = false, []revision{h.current()}
	}
	if excess := len(h.Revisions) - maxRevisions; excess > 0 {
		// The first stays, since a Read most often comes before all the edits.
		h.Revisions[0].Next = everything
		h.Revisions = slices.Delete(h.Revisions, 1, 1+excess)
	}
	return h
}
