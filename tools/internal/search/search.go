package search

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/toolbatch/toolbatch/internal/regular"
	"github.com/toolbatch/toolbatch/tools/internal/search/glob"
)

// A Searcher runs searches in one root. It is safe for concurrent use.
type Searcher struct {
	root *os.Root
	deny Denier // may be nil
	open func(top *os.File, dir string) (folder, error)

	mu      sync.Mutex
	waiting map[jobKey]*job // jobs that another search may still join
}

// New returns a Searcher for root, which stays the caller's to close. deny may be nil.
func New(root *os.Root, deny Denier) *Searcher {
	return &Searcher{root: root, deny: deny, open: opener(root), waiting: map[jobKey]*job{}}
}

// Detail is how much a search finds out about a file that matches.
type Detail int

// The levels of detail.
const (
	Paths  Detail = iota // only that it matches
	Counts               // how often
	Lines                // where
)

// A Query says what to look for.
type Query struct {
	// Path is the folder or file to search: relative to the root, clean,
	// slash-separated and free of symlinks. It is searched even if ignored.
	Path string
	// Include, unless nil, selects files below Path. Exclude leaves out files and folders.
	// A name that Include spells out, with no wildcard, is taken even if it is ignored.
	Include, Exclude glob.Pattern
	// Names, unless nil, is what the name of a file below Path must match as well.
	Names glob.Pattern
	// Regexp is what a file must hold. If it is nil, no file is read.
	Regexp *Regexp
	Detail Detail
	// Before and After are the lines of context around a matching line.
	Before, After int
	// PartsOnly lists each match in the place of its line. It goes with no context.
	PartsOnly bool
	// Skip is how many files, or matching lines for [Lines], the caller will pass over.
	// Keep is how many bytes of paths and lines it has room for after those. The
	// result lists the skipped ones and more than that, or else everything.
	Skip, Keep int
	// AnyFile ends the search soon after a file is found, so that the result says only whether there is one.
	AnyFile bool
}

// CheckSkip refuses a query that would hold too much only to pass over it.
func (q Query) CheckSkip() error {
	const maxHeldLines, partsPerLine = 200_000, 20
	each := 1 + q.Before + q.After
	if q.PartsOnly {
		each = partsPerLine
	}
	if most := maxHeldLines / each; q.Skip > most {
		return fmt.Errorf("with these arguments offset can be %d at most; narrow pattern, path or glob", most)
	}
	return nil
}

// Reasons why the Path of a query cannot be searched, besides those of package regular.
var (
	ErrNotFolder = errors.New("it is a file, and path must be a folder")
	ErrBinary    = errors.New("it is a binary file (or UTF-16 with no byte order mark, or UTF-32), not text")
)

// A run is one search in progress.
type run struct {
	Query
	top     *os.File // the root, open until the last job ends
	done    chan struct{}
	stopped atomic.Bool
	results collector

	workerLimit int
	alone       bool // it shares no job

	// Guarded by Searcher.mu.
	queue      []*job
	unfinished int
	workers    int
}

// Search runs q. It skips symlinks, binary files, whatever is not a regular
// file, anything called .git, what git would ignore, what is denied, and the
// temporary files of a save.
//
// When ctx ends, Search returns its error at once, and other searches go on.
func (s *Searcher) Search(ctx context.Context, q Query) (*Result, error) {
	result, err := s.search(ctx, q, false)
	if errors.Is(err, errSharedPanic) {
		return s.search(ctx, q, true)
	}
	return result, err
}

func (s *Searcher) search(ctx context.Context, q Query, alone bool) (*Result, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	info, err := s.root.Lstat(q.Path)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
	case !regular.Is(info.Mode()):
		return nil, regular.Check(info, nil)
	case q.Regexp == nil:
		return nil, ErrNotFolder
	}
	r := &run{Query: q, alone: alone, done: make(chan struct{}), results: collector{skip: q.Skip, keep: q.Keep, byLine: q.Detail == Lines}}
	r.workerLimit = min(runtime.GOMAXPROCS(0), maxWorkers)
	if r.top, err = s.root.Open("."); err != nil {
		return nil, err
	}

	first := &job{riders: []rider{{run: r}}, named: true}
	if info.IsDir() {
		if q.Path != "." {
			first.dir, first.riders[0].spelled = q.Path+"/", true
		}
		first.riders[0].include, first.riders[0].exclude = q.Include, q.Exclude
		first.riders[0].asked = q.Include
	} else {
		dir, name := path.Split(q.Path)
		r.Names = nil
		first.dir, first.files = dir, []string{name}
	}
	s.add(first)

	select {
	case <-r.done:
		return r.results.result()
	case <-ctx.Done():
		r.stopped.Store(true)
		return nil, ctx.Err()
	}
}
