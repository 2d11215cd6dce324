package save

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/toolbatch/toolbatch/internal/regular"
)

// A draft is new content that has yet to take a file's name. It is locked until
// it is closed, so nobody builds on a change that may still be undone.
type draft struct {
	*os.File
	dir       *os.Root
	temporary string // its name in dir, if it has one
	published string // its lasting name in dir, once it has one
}

// newDraft writes data to a draft in dir. The draft has a name if named is set,
// or if the system needs one.
func newDraft(dir *os.Root, perm fs.FileMode, data []byte, named bool) (*draft, error) {
	d := &draft{dir: dir}
	if !named {
		d.File = openUnnamed(dir, perm)
	}
	if d.File == nil {
		sweep(dir)
		d.temporary = temporaryName()
		f, err := dir.OpenFile(d.temporary, os.O_RDWR|os.O_CREATE|os.O_EXCL|regular.NeverWait, perm)
		if err != nil {
			return nil, err
		}
		d.File = f
	}
	_ = lock(d.File, exclusive)
	_, err := d.Write(data)
	if err == nil && d.temporary != "" {
		err = lateWriteError(d.File)
	}
	if err != nil {
		d.close()
		return nil, err
	}
	return d, nil
}

// publishNew gives the draft a name that must be free.
func (d *draft) publishNew(name string) error {
	var err error
	if d.temporary == "" {
		err = linkUnnamed(d.File, d.dir, name)
	} else {
		err = d.moveToFree(name)
	}
	if err == nil {
		d.published = name
	}
	return err
}

func (d *draft) moveToFree(name string) error {
	// Unlike a rename, a link does not replace what another process has just made.
	err := d.dir.Link(d.temporary, name)
	if err == nil {
		_ = d.dir.Remove(d.temporary)
	} else if !errors.Is(err, fs.ErrExist) { // the file system may have no links
		if _, err := d.dir.Lstat(name); err == nil {
			return fs.ErrExist
		}
		err = d.dir.Rename(d.temporary, name)
	}
	if err == nil {
		d.temporary = ""
	}
	return err
}

// publishOver gives the draft the name of old, which lies in the same folder.
func (d *draft) publishOver(old *File) error {
	if d.temporary == "" {
		temporary := temporaryName()
		if err := linkUnnamed(d.File, d.dir, temporary); err != nil {
			return err
		}
		d.temporary = temporary
	}
	// A rename would destroy what another program saved an instant ago. An exchange keeps it for a look.
	name := filepath.Base(old.target.Name)
	switch err := exchange(d.dir, name, d.temporary); {
	case errors.Is(err, fs.ErrNotExist):
		return errRaced
	case err != nil:
		if err := d.dir.Rename(d.temporary, name); err != nil {
			return err
		}
	case old.changedAside(d.dir, d.temporary):
		if d.giveBack(name) != nil {
			d.temporary = "" // it holds the other program's file
			return damaged(errRaced)
		}
		return errRaced
	default:
		_ = d.dir.Remove(d.temporary)
	}
	d.temporary, d.published = "", name
	return nil
}

// giveBack undoes an exchange with name. If what comes back is not what was put
// there, it is a still later save of another program's, and goes back in turn.
func (d *draft) giveBack(name string) error {
	placed, err := d.Stat()
	for err == nil {
		var going, back fs.FileInfo
		if going, err = d.dir.Lstat(d.temporary); err != nil {
			break
		}
		if err := exchange(d.dir, name, d.temporary); errors.Is(err, fs.ErrNotExist) {
			return nil // the later change was a removal
		} else if err != nil {
			return err
		}
		if back, err = d.dir.Lstat(d.temporary); err == nil && os.SameFile(back, placed) {
			break
		}
		placed = going
	}
	return err
}

// close removes the draft unless it was published. The draft may be nil.
func (d *draft) close() {
	switch {
	case d == nil:
	case d.published != "":
		_ = closeEveryCopy(d.File, Target{d.dir, d.published})
	default:
		d.Close()
		if d.temporary != "" {
			_ = d.dir.Remove(d.temporary)
		}
	}
}

// openFolder never waits: with the final dot, a pipe fails to open.
func openFolder(root *os.Root, name string) (*os.Root, error) {
	return root.OpenRoot(name + string(filepath.Separator) + ".")
}

// flush keeps a power cut from taking both the old content and the new, and
// brings out the errors that some file systems put off.
func flush(f *os.File) error {
	if err := f.Sync(); !errors.Is(err, errors.ErrUnsupported) && !errors.Is(err, syscall.EINVAL) {
		return err
	}
	return nil
}
