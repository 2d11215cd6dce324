package search

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// A Result is what a search found.
type Result struct {
	// Files are the first files that match, ordered by the bytes of their paths.
	Files []File
	// TotalFiles and TotalCount also cover the files that are not listed.
	TotalFiles, TotalCount int
	// Selected counts the files that the globs and the ignore rules let
	// through, and Ignored the files and folders that only those rules kept out.
	Selected, Ignored int
	// Binary counts the selected files that were skipped as binary.
	Binary int
	// Unreadable files and folders were left out. Partial files ran into [MaxHeld].
	Unreadable, Partial Gap
	// BareCR files have carriage returns but no newline, so each was taken as one line.
	BareCR Gap
	// NotUTF8 files may hold a character of the pattern in another encoding.
	NotUTF8 Gap
}

// MakeAbsolute puts the slash-separated path of the root before each path in r.
func (r *Result) MakeAbsolute(root string) {
	for i := range r.Files {
		r.Files[i].Path = path.Join(root, r.Files[i].Path)
	}
	for _, gap := range []*Gap{&r.Unreadable, &r.Partial, &r.BareCR, &r.NotUTF8} {
		gap.First = path.Join(root, gap.First)
	}
}

// A File is a file that matches.
type File struct {
	// Path is relative to the root, and slash-separated.
	Path string
	// Count is the number of matching lines, or of matches in a multiline
	// search for [Counts]. A search for [Paths] stops at one.
	Count int
	// Lines may end early in the last file of a result.
	Lines []Line

	size int // what it takes out of Query.Keep
}

// A Gap counts the paths that a search may have missed something in, and describes the first.
type Gap struct {
	Count int
	First string
	Err   error
}

func (g *Gap) add(other Gap) {
	if other.Count > 0 && (g.Count == 0 || other.First < g.First) {
		g.First, g.Err = other.First, other.Err
	}
	g.Count += other.Count
}

// record counts a file that matches, and lists it if c may have room for it.
func (r *Result) record(c *collector, dir, name string, f File) {
	r.TotalFiles++
	r.TotalCount += f.Count
	if c.hasRoomFor(dir, name) {
		f.Path = dir + name
		f.size = max(f.size, len(f.Path)+1)
		r.Files = append(r.Files, f)
	}
}

// A collector sums up the results of jobs, in whatever order they end, and
// holds on to no more files than could be among the first.
type collector struct {
	skip, keep int
	byLine     bool                   // skip counts matching lines, not files
	last       atomic.Pointer[string] // no path after this one can be among the first

	mu   sync.Mutex
	sum  Result
	size int // of sum.Files
	kept int // what the last sort left of them
	err  error
}

func (c *collector) hasRoomFor(dir, name string) bool {
	last := c.last.Load()
	if last == nil {
		return true
	}
	if rest, inside := strings.CutPrefix(*last, dir); inside {
		return name < rest
	}
	return dir < *last
}

func (c *collector) add(part *Result) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sum.TotalFiles += part.TotalFiles
	c.sum.TotalCount += part.TotalCount
	c.sum.Selected += part.Selected
	c.sum.Ignored += part.Ignored
	c.sum.Binary += part.Binary
	c.sum.Unreadable.add(part.Unreadable)
	c.sum.Partial.add(part.Partial)
	c.sum.BareCR.add(part.BareCR)
	c.sum.NotUTF8.add(part.NotUTF8)
	c.hold(part.Files)
	if c.size/2 <= max(c.keep, c.kept) {
		return
	}
	files := c.sum.Files
	c.sum.Files, c.size = nil, 0
	c.mu.Unlock() // the other workers need not wait for the sort
	files, full := c.firstFiles(files)
	c.mu.Lock()
	if last := files[len(files)-1].Path; full && c.hasRoomFor("", last) {
		c.last.Store(&last)
	}
	files, c.sum.Files = c.sum.Files, files
	c.size = sizeOf(c.sum.Files)
	c.kept = c.size
	c.hold(files)
}

func (c *collector) hold(files []File) {
	c.sum.Files = append(c.sum.Files, files...)
	c.size += sizeOf(files)
}

func sizeOf(files []File) (size int) {
	for i := range files {
		size += files[i].size
	}
	return size
}

// firstFiles sorts files, and drops those that start after the page is full.
func (c *collector) firstFiles(files []File) (_ []File, full bool) {
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	skip, room := c.skip, c.keep
	for i, f := range files {
		switch {
		case skip > 0 && c.byLine:
			skip -= f.Count
		case skip > 0:
			skip--
		case f.size > room:
			return slices.Delete(files, i+1, len(files)), true
		default:
			room -= f.size
		}
	}
	return files, false
}

func (c *collector) fail(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.err = cmp.Or(c.err, err)
}

// result must be called after the last job has ended.
func (c *collector) result() (*Result, error) {
	if c.err != nil {
		return nil, c.err
	}
	c.sum.Files, _ = c.firstFiles(c.sum.Files)
	return &c.sum, nil
}
