package save

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// A replacement gives an existing file new content. Where it can, it swaps a new
// file in, so that any reader sees all of one content or the other.
type replacement struct {
	Change
	dir   *os.Root
	draft *draft // nil if the file is overwritten in place
	saved *File  // the file after commit
	// before is the content that was overwritten in place.
	before []byte
}

func (r *replacement) prepare() (err error) {
	r.dir, err = openFolder(r.Root, filepath.Dir(r.Name))
	if err != nil {
		return err
	}
	sweep(r.dir)
	if r.Old.HardLinked() {
		return nil
	}
	d, err := newDraft(r.dir, 0o600, r.Data, false)
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) {
		return nil // only the file is writable, not its folder
	}
	if err != nil {
		return err
	}
	if copyMetadata(d.File, cmp.Or(r.MovedFrom, r.Old)) != nil {
		d.close() // somebody else's file, say
		return nil
	}
	r.draft = d
	return flush(d.File)
}

func (r *replacement) commit() (fs.FileInfo, error) {
	if r.draft != nil {
		if err := r.Old.checkUnchanged(r.dir); err != nil {
			return nil, err
		}
		switch err := r.draft.publishOver(r.Old); {
		case err == nil:
			r.Old.exposed = false
			return r.note(r.draft.File)
		case errors.Is(err, ErrChanged) || errors.Is(err, ErrDamaged):
			return nil, err
		}
		// The rename fails on a mount point, for one.
	}
	before, err := r.Old.Content()
	if err != nil {
		return nil, err
	}
	if err := r.Old.overwrite(r.dir, before, r.Data); err != nil {
		return nil, err
	}
	r.before = before
	return r.note(r.Old.File)
}

// note records that f is now the file at the target.
func (r *replacement) note(f *os.File) (fs.FileInfo, error) {
	info, err := f.Stat()
	if err != nil {
		return nil, damaged(err)
	}
	r.saved = &File{File: f, Info: info, target: r.Target}
	r.saved.id, r.saved.links, _ = identify(f, info)
	return info, nil
}

func (r *replacement) undo() (err error) {
	if r.saved.File == r.Old.File {
		err = r.saved.overwrite(r.dir, r.Data, r.before)
	} else {
		err = r.swapBack()
	}
	if err == nil {
		_ = r.dir.Chtimes(filepath.Base(r.Name), time.Time{}, r.Old.Info.ModTime())
	}
	return err
}

func (r *replacement) swapBack() error {
	before, err := r.Old.Content() // it has lost its name, but is still open
	if err == nil {
		_, err = commitOne(Change{Target: r.Target, Old: r.saved, Data: before, MovedFrom: r.Old})
	}
	return err
}

func (r *replacement) close() {
	r.draft.close()
	if r.dir != nil {
		r.dir.Close()
	}
}
