package workspace

import (
	"io/fs"
	"iter"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/toolbatch/toolbatch/internal/paths"
)

// A linkedFile is the state of a regular file that has several names.
type linkedFile struct {
	inode
	names   uint64
	changed int64 // in nanoseconds; a new name or a rename moves it, and so does a write
}

// A linkIndex holds the files of some kind that have several names. Finding them
// takes a walk, so one walk serves every file that got no new name after it.
type linkIndex struct {
	mu     sync.Mutex // guards what follows, and is held during a walk
	files  map[inode]bool
	walked time.Time            // when the walk began
	ended  time.Time            // and when it ended
	saved  map[inode]linkedFile // how the tools have left the files that they wrote since
}

const (
	clockSlack = 50 * time.Millisecond // a file's times come from a coarser clock than ours
	maxWalkAge = time.Minute           // the host's answers may change, and folders be renamed
)

// has reports whether path is a name of one of the files. walk must yield the paths of them all.
func (x *linkIndex) has(path string, walk iter.Seq[string]) bool {
	file, linked := statLinked(path)
	if !linked {
		return false
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	if !x.coversLocked(file) {
		start, files := time.Now(), make(map[inode]bool)
		for path := range walk {
			if found, linked := statLinked(path); linked {
				files[found.inode] = true
			}
		}
		x.files, x.walked, x.ended, x.saved = files, start, time.Now(), make(map[inode]linkedFile)
	}
	return x.files[file.inode]
}

// coversLocked reports whether the last walk has met all names that file has in the roots.
func (x *linkIndex) coversLocked(file linkedFile) bool {
	changed := time.Unix(0, file.changed)
	if changed.Nanosecond() == 0 {
		changed = changed.Add(2 * time.Second) // the volume keeps whole seconds
	}
	return time.Since(x.ended) <= maxWalkAge && (changed.Add(clockSlack).Before(x.walked) || x.saved[file.inode] == file)
}

func (x *linkIndex) noteSaved(file linkedFile) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.saved != nil {
		x.saved[file.inode] = file
	}
}

// excuseWrite keeps a write of path from being taken for a new name, which would
// cost a walk each time. It follows a check of path, and done follows the write.
func (w *Workspace) excuseWrite(path string) (done func()) {
	if w.deny == nil && !w.hasReadOnly() {
		return func() {}
	}
	before, linked := statLinked(path)
	return func() {
		if after, _ := statLinked(path); linked && after.inode == before.inode && after.names == before.names {
			w.deniedLinks.noteSaved(after)
			w.readOnlyLinks.noteSaved(after)
		}
	}
}

// DeniesLinked reports whether path is a hard link to a denied file in one of the
// roots. It is always false on Windows.
func (w *Workspace) DeniesLinked(path string) bool {
	return w.deny != nil && w.deniedLinks.has(path, w.deniedPaths)
}

func (w *Workspace) deniedPaths(yield func(string) bool) {
	for _, r := range w.roots {
		denied := "" // the denied entry that the walk is in
		for path := range r.paths {
			if _, inside := paths.BelowOS(denied, path); denied == "" || !inside {
				if !w.deny(path) {
					continue
				}
				denied = path
			}
			if !yield(path) {
				return
			}
		}
	}
}

// linkedToReadOnly reports whether path is a hard link to a file in a read-only
// root, as those in node_modules are to pnpm's store. A write would change both.
func (w *Workspace) linkedToReadOnly(path string) bool {
	return w.hasReadOnly() && w.readOnlyLinks.has(path, w.readOnlyPaths)
}

func (w *Workspace) hasReadOnly() bool {
	return slices.ContainsFunc(w.roots, func(r *root) bool { return r.readOnly })
}

func (w *Workspace) readOnlyPaths(yield func(string) bool) {
	for _, r := range w.roots {
		if !r.readOnly {
			continue
		}
		for path := range r.paths {
			if _, _, readOnly := w.find(path); readOnly && !yield(path) {
				return
			}
		}
	}
}

// paths yields all that lies below the root. A folder that cannot be listed does not end the walk.
func (r *root) paths(yield func(string) bool) {
	_ = filepath.WalkDir(r.path, func(path string, _ fs.DirEntry, err error) error {
		if err == nil && path != r.path && !yield(path) {
			return fs.SkipAll
		}
		return nil
	})
}
