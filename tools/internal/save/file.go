package save

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/toolbatch/toolbatch/internal/regular"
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
	f, info, err := regular.Open(root, name, flag)
	if err != nil {
		return nil, err
	}
	return &File{f, info, root, name}, nil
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
