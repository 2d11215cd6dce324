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
	if err := r.Old.checkSetAside(r.dir, aside); err != nil {
		return nil, err
	}
	r.aside = aside
	return nil, nil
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
