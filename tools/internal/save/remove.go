package save

import (
	"io/fs"
	"os"
	"path/filepath"
)

// A removal sets a file aside under a temporary name, from where it can come
// back, and removes it at the very end.
type removal struct {
	Change
	dir   *os.Root
	aside string
}

func (r *removal) prepare() (err error) {
	r.dir, err = openFolder(r.Root, filepath.Dir(r.Name))
	return err
}

func (r *removal) commit() (fs.FileInfo, error) {
	if err := r.Old.checkUnchanged(r.dir); err != nil {
		return nil, err
	}
	aside := temporaryName()
	if err := r.dir.Rename(filepath.Base(r.Name), aside); err != nil {
		return nil, err
	}
	r.aside = aside
	if !r.Old.changedAside(r.dir, aside) {
		return nil, nil
	}
	// A file that has taken the name since is newer still.
	if _, err := r.dir.Lstat(filepath.Base(r.Name)); err != nil && r.undo() != nil {
		return nil, damaged(errRaced)
	}
	return nil, errRaced
}

func (r *removal) undo() error {
	err := r.dir.Rename(r.aside, filepath.Base(r.Name))
	r.aside = ""
	return err
}

func (r *removal) close() {
	if r.aside != "" {
		_ = r.dir.Remove(r.aside)
	}
	if r.dir != nil {
		r.dir.Close()
	}
}
