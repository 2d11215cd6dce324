package tools

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
)

var (
	errFolder  = errors.New("it is a folder, not a file; Glob lists the files in a folder")
	errSpecial = errors.New("it is a pipe, a socket or a device, not a regular file")
)

// A regularFile is an open file, and its state when it was opened.
type regularFile struct {
	*os.File
	info fs.FileInfo
}

// openRegular opens a resolved name if it is a regular file, and never waits.
func openRegular(root *os.Root, name string, flag int) (*regularFile, error) {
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
	return &regularFile{f, info}, nil
}

func checkRegular(info fs.FileInfo, err error) error {
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return errFolder
	case info.Mode()&fs.ModeSymlink != 0:
		return errRedirected
	case info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket|fs.ModeDevice) != 0:
		return errSpecial
	}
	return nil
}

// head returns the first n bytes of the file, or all of a shorter one.
func (f *regularFile) head(n int64) ([]byte, error) {
	data := make([]byte, min(n, f.info.Size()))
	read, err := f.ReadAt(data, 0)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return data[:read], err
}

// A contextReader stops reading when its context ends.
type contextReader struct {
	ctx context.Context
	io.Reader
}

func (r contextReader) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.Reader.Read(p)
}
