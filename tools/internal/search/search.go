package search

import (
	"context"
	"errors"
	"os"
	"path"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/toolbatch/toolbatch/tools/internal/search/glob"
)

// A Searcher runs searches in one root. It is safe for concurrent use.
type Searcher struct {
	root *os.Root
	open func(top *os.File, dir string) (folder, error)

	mu      sync.Mutex
	waiting map[jobKey]*job // jobs that another search may still join
}

// New returns a Searcher for root, which stays the caller's to close.
func New(root *os.Root) *Searcher {
	return &Searcher{root: root, open: opener(root), waiting: map[jobKey]*job{}}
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
	Include, Exclude glob.Pattern
	// Regexp is what a file must hold. If it is nil, no file is read.
	Regexp *Regexp
	Detail Detail
	// Before and After are the lines of context around a matching line.
	Before, After int
	// Keep is how many bytes of paths and lines the caller has room for. The
	// result lists more than that, or else everything.
	Keep int
}

// Reasons why the Path of a query cannot be searched.
var (
	ErrNotFolder  = errors.New("not a folder")
	ErrNotRegular = errors.New("not a regular file")
	ErrBinary     = errors.New("binary file")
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
// file, anything called .git, and what git would ignore.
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
	case !info.IsDir() && q.Regexp == nil:
		return nil, ErrNotFolder
	case !info.IsDir() && !isFile(info.Mode()):
		return nil, ErrNotRegular
	}
	r := &run{Query: q, alone: alone, done: make(chan struct{}), results: collector{keep: q.Keep}}
	r.workerLimit = min(runtime.GOMAXPROCS(0), maxWorkers)
	if r.top, err = s.root.Open("."); err != nil {
		return nil, err
	}

	first := &job{riders: []rider{{run: r}}, named: true}
	if info.IsDir() {
		if q.Path != "." {
			first.dir = q.Path + "/"
		}
		first.riders[0].include, first.riders[0].exclude = q.Include, q.Exclude
	} else {
		dir, name := path.Split(q.Path)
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
