package search

import (
	"path/filepath"
	"slices"

	"github.com/toolbatch/toolbatch/tools/internal/save"
)

// A Denier says which absolute paths a search must treat as if they were not there.
// It is called from several goroutines at once.
type Denier interface {
	// DeniesEntry is asked about each name in a folder that is allowed.
	DeniesEntry(path string) bool
	// DeniesLinked is asked about an allowed file before it is used, since it may be a hard link to a denied one.
	DeniesLinked(path string) bool
	// Denies is asked about a path that no listing led to.
	Denies(path string) bool
}

func (s *Searcher) absolute(name string) string { return filepath.Join(s.root.Name(), name) }

// visible drops the entries that nothing may reveal. It comes before all counting.
func (s *Searcher) visible(dir string, entries []entry) []entry {
	return slices.DeleteFunc(entries, func(e entry) bool {
		return save.IsTemporary(e.name) || s.deny != nil && s.deny.DeniesEntry(s.absolute(dir+e.name))
	})
}

func (s *Searcher) deniesLinked(dir, name string) bool {
	return s.deny != nil && s.deny.DeniesLinked(s.absolute(dir+name))
}

// denies judges a name that may have symlinks in it.
func (s *Searcher) denies(name string) bool {
	if s.deny == nil {
		return false
	}
	resolved, err := filepath.EvalSymlinks(s.absolute(name))
	return err != nil || s.deny.Denies(s.absolute(name)) || s.deny.Denies(resolved)
}
