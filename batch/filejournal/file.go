package filejournal

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/toolbatch/toolbatch/internal/oslock"
	"github.com/toolbatch/toolbatch/internal/regular"
)

// A file is a journal that is open and locked.
type file struct {
	folder *os.Root
	name   string // in folder
	handle *os.File

	mu     sync.Mutex // guards the rest, and keeps a write from landing after the lock is gone
	listed bool       // the folder has been synced
	closed bool
}

// open returns a file that is empty exactly if fresh is set.
func open(name string, fresh bool) (*file, error) {
	dir, base := filepath.Split(name) // Dir would take "link/.." for "."
	folder, err := os.OpenRoot(dir + ".")
	if err != nil {
		return nil, err
	}
	handle, err := openIn(folder, base, fresh)
	if err != nil {
		_ = folder.Close()
		return nil, err
	}
	f := &file{folder: folder, name: base, handle: handle}
	if err := f.claim(fresh); err != nil {
		_ = f.close(false) // nothing was written
		return nil, err
	}
	return f, nil
}

func openIn(folder *os.Root, name string, create bool) (*os.File, error) {
	const flag = os.O_RDWR | os.O_APPEND
	if create {
		// With O_EXCL a link is never followed.
		handle, err := folder.OpenFile(name, flag|os.O_CREATE|os.O_EXCL, 0o600)
		if !errors.Is(err, fs.ErrExist) {
			return handle, err
		}
	}
	handle, _, err := regular.Open(folder, name, flag)
	return handle, err
}

func (f *file) claim(fresh bool) error {
	err := oslock.Try(f.handle, oslock.Exclusive)
	if errors.Is(err, oslock.ErrHeld) {
		return ErrBusy
	} else if err != nil {
		return err
	}
	// Between the open and the lock, its last holder may have written to it or removed it.
	info, err := f.checkName()
	if err != nil {
		return err
	}
	switch {
	case fresh && info.Size() > 0:
		return fs.ErrExist
	case !fresh && info.Size() == 0:
		return fmt.Errorf("it is empty: %w", fs.ErrNotExist)
	}
	return checkOwner(info)
}

// checkName fails unless the name still leads straight to the open file.
func (f *file) checkName() (fs.FileInfo, error) {
	named, err := f.folder.Lstat(f.name)
	if err != nil {
		return nil, err
	}
	info, err := f.handle.Stat()
	if err == nil && !os.SameFile(info, named) {
		return nil, fmt.Errorf("another file has taken its name: %w", ErrBusy)
	}
	return info, err
}

// Stat tells a resumed batch that the file has its entries already.
func (f *file) Stat() (fs.FileInfo, error) { return f.handle.Stat() }

func (f *file) Write(entry []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.handle.Write(entry)
}

// Sync syncs the folder too, the first time. A resumed file needs that as much as a
// new one, since its creator may have died before any sync.
func (f *file) Sync() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.listed {
		if err := syncFolder(f.folder); err != nil {
			return err
		}
		f.listed = true
	}
	return f.handle.Sync()
}

func (f *file) close(remove bool) (err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case f.closed && remove:
		return &fs.PathError{Op: "remove journal", Path: f.handle.Name(), Err: fs.ErrClosed}
	case f.closed:
		return nil
	case remove:
		err = f.remove()
	}
	f.closed = true
	oslock.Unlock(f.handle)
	return errors.Join(err, f.handle.Close(), f.folder.Close())
}

func (f *file) remove() error {
	if _, err := f.checkName(); err != nil {
		return err
	}
	return f.folder.Remove(f.name)
}
