package workspace

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/toolbatch/toolbatch/internal/paths"
	"github.com/toolbatch/toolbatch/preflight"
)

// A root is a path, and the folder that it named when it was last used.
type root struct {
	path, key string
	readOnly  bool

	mu     sync.Mutex // guards what follows
	opened *os.Root
	info   fs.FileInfo
	closed bool
}

func openRoot(dir string, readOnly bool) (*root, error) {
	path, err := preflight.ResolveRoot(dir)
	if err != nil {
		return nil, err
	}
	r := &root{path: path, key: preflight.Key(path), readOnly: readOnly}
	return r, r.openLocked()
}

func (r *root) openLocked() error {
	// The final dot makes a pipe fail here, where OpenRoot would wait for a writer.
	if _, err := os.Stat(r.path + string(filepath.Separator) + "."); err != nil {
		return err
	}
	opened, err := os.OpenRoot(r.path)
	if err != nil {
		return err
	}
	info, err := opened.Stat(".")
	if err != nil {
		_ = opened.Close()
		return err
	}
	// A running call may still use the earlier folder. Package os closes it once none does.
	r.opened, r.info = opened, info
	return nil
}

// current returns the folder that the path names now. An open folder follows a
// rename, so after `mv ws ws.bak` it would take the changes that are meant for ws.
// With an error comes the folder that it last named.
func (r *root) current() (*os.Root, error) {
	info, err := os.Stat(r.path)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed || err == nil && os.SameFile(info, r.info) {
		return r.opened, nil
	}
	// A link in its place could lead anywhere, and the locks would be on other paths.
	if now, err := preflight.ResolveRoot(r.path); err != nil || now != r.path || r.openLocked() != nil {
		return r.opened, fmt.Errorf("the folder %q has been moved, removed or replaced by a link", r.path)
	}
	return r.opened, nil
}

func (r *root) close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
	return r.opened.Close()
}

// relative returns a resolved path as seen from the root, if it is inside.
func (r *root) relative(path string) (string, bool) {
	if relative, ok := paths.BelowOS(r.path, path); ok {
		return relative, filepath.IsLocal(relative)
	}
	// On a volume that folds case, the root has other spellings.
	if _, ok := paths.Below(r.key, preflight.Key(path)); !ok {
		return "", false
	}
	for dir := path; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if preflight.Key(dir) == r.key {
			relative, ok := paths.BelowOS(dir, path)
			return relative, ok && sameFile(dir, r.path)
		}
	}
	return "", false
}

func sameFile(a, b string) bool {
	infoA, errA := os.Lstat(a)
	infoB, errB := os.Lstat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
