package ledger

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
)

const formatVersion = 1

// stored is the format of Export and ExportAll.
type stored struct {
	Format int                `json:"format"`
	Files  map[string]history `json:"files"` // by path and by ID
}

// Export returns what l and the ledgers around it know of some paths, or nil if that is nothing.
func (l *Ledger) Export(paths []string) json.RawMessage {
	files := make(map[string]history)
	for _, path := range paths {
		h := l.find(File{Path: path})
		if !h.known() {
			continue
		}
		files[key(path)] = h
		if h.ID != "" {
			files[h.ID] = l.find(File{Path: path, ID: h.ID})
		}
	}
	if len(files) == 0 {
		return nil
	}
	return encode(files)
}

// ExportAll returns all that l and the ledgers around it know.
func (l *Ledger) ExportAll() json.RawMessage {
	files := make(map[string]history)
	for ; l != nil; l = l.outer {
		l.mu.Lock()
		own := make(map[string]history)
		maps.Copy(own, l.older)
		maps.Copy(own, l.recent)
		l.mu.Unlock()
		for name, h := range own {
			files[name] = merge(h, files[name])
		}
	}
	return encode(files)
}

func encode(files map[string]history) json.RawMessage {
	data, _ := json.Marshal(stored{formatVersion, files}) // it has nothing that could fail
	return data
}

// Import adds the result of Export or ExportAll to l. Where both know a file,
// the later knowledge wins. After an error l is unchanged.
func (l *Ledger) Import(data json.RawMessage) error {
	if len(data) == 0 {
		return nil // what Export returns for nothing
	}
	var s stored
	err := json.Unmarshal(data, &s)
	switch {
	case s.Format > formatVersion:
		return fmt.Errorf("the record of seen files has format %d, and this release reads only up to %d", s.Format, formatVersion)
	case err != nil:
		return fmt.Errorf("the record of seen files is damaged: %w", err)
	case s.Format < 1:
		return errors.New("this is not a record of seen files: it has no format number")
	}
	for name, h := range s.Files {
		if !h.valid() {
			return fmt.Errorf("the record of seen files is damaged at %.200q", name)
		}
	}
	// The oldest go first, so they are the ones to be forgotten if there are too many.
	byAge := func(a, b string) int { return cmp.Compare(s.Files[a].Stamp, s.Files[b].Stamp) }
	for _, name := range slices.SortedFunc(maps.Keys(s.Files), byAge) {
		l.advance(s.Files[name].Stamp)
		l.learn(File{Path: name}, s.Files[name])
	}
	return nil
}

// validStamp leaves room to count on, and admits only what any JSON store keeps exactly.
func validStamp(stamp int64) bool { return stamp > 0 && stamp < 1<<53 }

func (h history) valid() bool {
	if !validStamp(h.Stamp) || !h.known() || len(h.Revisions) > maxRevisions {
		return false
	}
	for i, r := range h.Revisions {
		if !slices.Equal(r.Seen, union(r.Seen, nil)) || len(r.Seen) > 0 && (r.Seen[0][0] < 1 || r.Seen[len(r.Seen)-1][1] > end) {
			return false
		}
		if c := r.Next; i < len(h.Revisions)-1 && (c.First < 1 || min(c.Old, c.New) <= c.First || max(c.Old, c.New) > end) {
			return false
		}
	}
	return true
}
