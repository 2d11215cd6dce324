package save

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
)

var (
	// ErrFolder is the error for a name that is a folder.
	ErrFolder     = errors.New("it is a folder, not a file; Glob lists the files in a folder")
	errRedirected = errors.New("a link on the way changed after the call was approved; make the call again")
	errSpecial    = errors.New("it is a pipe, a socket or a device, not a regular file")
)

// A File is an open file, and its state when it was opened.
type File struct {
	*os.File
	Info fs.FileInfo

	root *os.Root
	name string
}

// Open opens a regular file for [File.Replace]. The name must be resolved.
func Open(_ context.Context, root *os.Root, name string) (*File, error) {
	// Opening for writing asks the system for permission, which a rename would not.
	return openRegular(root, name, os.O_RDWR)
}

// OpenToRead opens a regular file for reading. The name must be resolved.
func OpenToRead(_ context.Context, root *os.Root, name string) (*File, error) {
	return openRegular(root, name, os.O_RDONLY)
}

// openRegular opens a resolved name if it is a regular file, and never waits.
func openRegular(root *os.Root, name string, flag int) (*File, error) {
	// Merely opening a device or a pipe can have effects, so look first.
	if err := checkRegular(root.Lstat(name)); err != nil {
		return nil, err
	}
	f, err := root.OpenFile(name, flag|neverWait, 0)
	if err != nil {
		return nil, err
	}
	info, err := f.Stat()
	if err := checkRegular(info, err); err != nil {
		f.Close()
		return nil, err
	}
	return &File{f, info, root, name}, nil
}

func checkRegular(info fs.FileInfo, err error) error {
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return ErrFolder
	case info.Mode()&fs.ModeSymlink != 0:
		return errRedirected
	case info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket|fs.ModeDevice) != 0:
		return errSpecial
	}
	return nil
}

// Head returns the first n bytes of the file, or all of a shorter one.
func (f *File) Head(n int64) ([]byte, error) {
	data := make([]byte, min(n, f.Info.Size()))
	read, err := f.ReadAt(data, 0)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return data[:read], err
}
