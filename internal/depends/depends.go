// Package depends tells the executor which writes a lookup of instructions must
// wait for, without making that part of the API of package preflight. The types
// of preflight embed [Names] and [Files], whose methods are all unexported.
//
// Every key here is a preflight.Key.
package depends

import (
	"iter"
	"slices"
	"strings"

	"github.com/toolbatch/toolbatch/internal/paths"
)

// Names recognises instruction files by their names.
type Names struct {
	suffixes []string
	global   string
}

// NewNames returns the Names of the keys that end in one of suffixes, and of
// the global file, whose key is empty if there is none.
func NewNames(suffixes []string, global string) Names { return Names{suffixes, global} }

func (n *Names) byName() *Names { return n }

// Affects reports whether a write to key could change the instructions that a
// loader gives to files that are not below key. It goes by the name alone, so it
// misses the files that [Links] lists.
func Affects(loader interface{ byName() *Names }, key string) bool {
	n := loader.byName()
	if _, ok := paths.Below(key, n.global); ok && n.global != "" {
		return true
	}
	return slices.ContainsFunc(n.suffixes, func(suffix string) bool { return strings.HasSuffix(key, suffix) })
}

// Files lists what instructions depend on through symlinks and imports. The zero
// value is empty. A folder shares the list of the one around it.
type Files struct {
	keys  []string
	outer *Files
}

// Extend returns outer with keys added.
func Extend(outer Files, keys []string) Files {
	if len(keys) == 0 {
		return outer
	}
	return Files{keys, &outer}
}

func (f *Files) linked() *Files { return f }

// Links yields the key of each file, existing or not, that instructions depend
// on through a symlink or an import.
func Links(instructions interface{ linked() *Files }) iter.Seq[string] {
	return func(yield func(string) bool) {
		for f := instructions.linked(); f != nil; f = f.outer {
			for _, key := range f.keys {
				if !yield(key) {
					return
				}
			}
		}
	}
}
