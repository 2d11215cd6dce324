package save

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/toolbatch/toolbatch/internal/regular"
)

// MaxBytes bounds a file that is held in memory.
const MaxBytes = 256 << 20

// A Target is the resolved name of a file in a root.
type Target struct {
	Root *os.Root
	Name string
}

func (t Target) path() string { return filepath.Join(t.Root.Name(), t.Name) }

// A File is an open regular file. It must be closed.
type File struct {
	*os.File
	// Info is the file's state when it was locked, or else when it was opened.
	Info fs.FileInfo

	target Target
	id     identity
	links  uint64
	read   []byte // the longest start that Head has returned
	locked bool
	// exposed is set while the file is open for writing and has a name by which it could be run.
	exposed bool
}

// An identity is the same for all names of a file.
type identity struct{ device, number uint64 }

func open(target Target, flag int) (*File, error) {
	file, info, err := regular.Open(target.Root, target.Name, flag)
	if err != nil {
		return nil, err
	}
	f := &File{File: file, Info: info, target: target}
	f.id, f.links, err = identify(file, info)
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// OpenToRead opens a regular file for reading. It waits for a save that is
// overwriting the file, and undoes one that was killed.
func OpenToRead(ctx context.Context, root *os.Root, name string) (*File, error) {
	var f *File
	start := time.Now()
	err := poll(ctx, maxLockWait, func() (err error) {
		f, err = tryOpenToRead(Target{root, name}, time.Since(start) < briefWait)
		return err
	})
	return f, err
}

func tryOpenToRead(target Target, patient bool) (*File, error) {
	f, err := open(target, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	// Other files are replaced whole, so their readers need no lock.
	if f.HardLinked() {
		err = f.tryLock(shared)
	}
	paths := f.backups()
	// Without a backup, a long wait is for some other program's lock, and not for a save.
	if len(paths) == 0 && (err == nil || !patient && errors.Is(err, errBusy)) {
		return f, nil
	}
	f.Close()
	if err != nil {
		return nil, err
	}
	return recoverToRead(target, paths)
}

// HardLinked reports whether the file has other names.
func (f *File) HardLinked() bool { return f.links > 1 }

// Head returns the first n bytes of the file, or all of a shorter one. They must not be changed.
func (f *File) Head(n int64) ([]byte, error) {
	data := make([]byte, min(n, f.Info.Size()))
	read, err := f.ReadAt(data, 0)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	if read > len(f.read) {
		f.read = data[:read]
	}
	return data[:read], err
}

// Content returns all of a file of at most [MaxBytes].
func (f *File) Content() ([]byte, error) {
	if size := f.Info.Size(); size > MaxBytes {
		return nil, fmt.Errorf("it is %d bytes, over the limit of %d", size, MaxBytes)
	}
	return f.Head(MaxBytes)
}

// Close closes the file and gives up its lock.
func (f *File) Close() error {
	if f.exposed {
		f.exposed, f.locked = false, false
		return closeEveryCopy(f.File, f.target)
	}
	if f.locked {
		// A child that is starting may hold a copy of the descriptor, and with it the lock.
		f.locked = false
		unlock(f.File)
	}
	return f.File.Close()
}

// CloseAll closes the files of [OpenAll].
func CloseAll(files []*File) {
	for _, f := range files {
		if f != nil {
			f.Close()
		}
	}
}
