package timeline

import (
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/internal/paths"
)

// A Timeline is a snapshot of a [Recorder]. The zero Timeline is empty.
type Timeline struct {
	// Title, if set, heads the drawing.
	Title string
	// Root is the folder that paths are shown relative to. A snapshot starts
	// with the deepest one that holds them all. Set it to "" for whole paths.
	Root string

	start  time.Time
	length time.Duration
	rows   []row
}

// A row is a call, or a batch if number is set.
type row struct {
	callRecord
	depth         int
	number, calls int
	broke         bool
}

// Timeline returns what has been recorded so far. It may be called during a
// run; a phase that has not ended is then drawn up to the latest event.
func (r *Recorder) Timeline() Timeline {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := snapshot{nested: make(map[batch.Position][]uint64), batches: r.batches}
	for i, id := range slices.Sorted(maps.Keys(r.batches)) {
		b := r.batches[id]
		if begin := b.spans[0].from; i == 0 || begin.Before(s.start) {
			s.start = begin
		}
		s.reach(b.end())
		for _, c := range b.calls {
			s.reach(c.end())
		}
		parent := b.parent
		if above := r.batches[parent.Batch]; above == nil || above.byIndex[parent.Index] == nil {
			parent = batch.Position{} // its executor reports elsewhere
		}
		s.nested[parent] = append(s.nested[parent], id)
	}
	s.length = s.now.Sub(s.start)
	s.addBatches(batch.Position{}, 0)
	s.Root = sharedFolder(s.rows)
	return s.Timeline
}

type snapshot struct {
	Timeline
	batches map[uint64]*batchRecord
	nested  map[batch.Position][]uint64
	now     time.Time
	count   int
}

func (s *snapshot) reach(t time.Time) {
	if t.After(s.now) {
		s.now = t
	}
}

func (s *snapshot) addBatches(parent batch.Position, depth int) {
	for _, id := range s.nested[parent] {
		b := s.batches[id]
		s.count++
		head := row{depth: depth, number: s.count, calls: len(b.calls), broke: b.broke}
		head.track, head.warned = b.until(s.now), b.warned
		s.rows = append(s.rows, head)
		for _, c := range b.calls {
			line := row{callRecord: *c, depth: depth + 1}
			line.track = c.until(s.now)
			s.rows = append(s.rows, line)
			s.addBatches(batch.Position{Batch: id, Index: c.index}, depth+2)
		}
	}
}

func sharedFolder(rows []row) string {
	var first, shared string
	differ := false
	for i := range rows {
		path := rows[i].path
		if path == "" || rows[i].apart {
			continue
		}
		if first == "" {
			first, shared = path, path
		}
		differ = differ || path != first
		for {
			if _, inside := paths.BelowOS(shared, path); inside {
				break
			}
			if shared == filepath.Dir(shared) {
				return ""
			}
			shared = filepath.Dir(shared)
		}
	}
	if first != "" && !differ {
		shared = filepath.Dir(shared)
	}
	if shared == filepath.Dir(shared) {
		return "" // dropping the leading slash would only mislead
	}
	return shared
}

// fraction returns where at lies on an axis of the given length, from 0 to 1.
func (t Timeline) fraction(at time.Time, axis time.Duration) float64 {
	if axis <= 0 {
		return 0
	}
	return min(max(float64(at.Sub(t.start))/float64(axis), 0), 1)
}
