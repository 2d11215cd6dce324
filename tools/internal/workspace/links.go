package workspace

import (
	"io/fs"
	"path/filepath"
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

// deniedLinks are the denied files that have several names. Finding them takes a
// walk of all roots, so one walk serves every file that got no new name after it.
type deniedLinks struct {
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

// DeniesLinked reports whether path is a hard link to a denied file in one of the
// roots. It is always false on Windows.
func (w *Workspace) DeniesLinked(path string) bool {
	if w.deny == nil {
		return false
	}
	file, linked := statLinked(path)
	if !linked {
		return false
	}
	w.links.mu.Lock()
	defer w.links.mu.Unlock()
	if !w.links.coversLocked(file) {
		start := time.Now()
		w.links.files = w.findDeniedLinks()
		w.links.walked, w.links.ended, w.links.saved = start, time.Now(), make(map[inode]linkedFile)
	}
	return w.links.files[file.inode]
}

// coversLocked reports whether the last walk has met all names that file has in the roots.
func (d *deniedLinks) coversLocked(file linkedFile) bool {
	changed := time.Unix(0, file.changed)
	if changed.Nanosecond() == 0 {
		changed = changed.Add(2 * time.Second) // the volume keeps whole seconds
	}
	return time.Since(d.ended) <= maxWalkAge && (changed.Add(clockSlack).Before(d.walked) || d.saved[file.inode] == file)
}

// excuseWrite keeps a write of path from being taken for a new name, which would
// cost a walk each time. It follows a check of path, and done follows the write.
func (w *Workspace) excuseWrite(path string) (done func()) {
	if w.deny == nil {
		return func() {}
	}
	before, linked := statLinked(path)
	return func() {
		after, _ := statLinked(path)
		if !linked || after.inode != before.inode || after.names != before.names {
			return
		}
		w.links.mu.Lock()
		defer w.links.mu.Unlock()
		if w.links.saved != nil {
			w.links.saved[after.inode] = after
		}
	}
}

func (w *Workspace) findDeniedLinks() map[inode]bool {
	files := make(map[inode]bool)
	for _, r := range w.roots {
		denied := "" // the denied entry that the walk is in
		_ = filepath.WalkDir(r.path, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || path == r.path {
				return nil //nolint:nilerr // a folder that cannot be listed must not end the walk
			}
			if _, inside := paths.BelowOS(denied, path); denied == "" || !inside {
				if !w.deny(path) {
					return nil
				}
				denied = path
			}
			if file, linked := statLinked(path); linked {
				files[file.inode] = true
			}
			return nil
		})
	}
	return files
}
