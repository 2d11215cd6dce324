package save

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// overwrite changes the file's content in place, from before to after, or leaves
// it as it was. dir is the file's folder.
func (f *File) overwrite(dir *os.Root, before, after []byte) error {
	paths, err := f.writeBackup(dir, backup{before, after})
	if err != nil {
		return fmt.Errorf("it must be overwritten in place, and no backup could be made: %w", err)
	}
	if err := f.checkUnchanged(dir); err != nil {
		removeAll(paths)
		return err
	}
	err = f.turn(before, after)
	if err != nil {
		if f.putBack(before) != nil {
			return damaged(err) // the backup stays for the next use
		}
		_ = dir.Chtimes(filepath.Base(f.target.Name), time.Time{}, f.Info.ModTime())
	}
	removeAll(paths)
	return err
}

// turn writes what differs between the file's content, from, and to. It grows the
// file first and shrinks it last, so a full disk is met before any old byte is
// touched, and the file is never empty in between.
func (f *File) turn(from, to []byte) error {
	if f.Info.Mode()&(fs.ModeSetuid|fs.ModeSetgid) != 0 {
		defer func() { _ = f.Chmod(f.Info.Mode()) }() // a write clears these bits
	}
	common := min(len(from), len(to))
	start, end := 0, common
	for start < end && from[start] == to[start] {
		start++
	}
	for start < end && from[end-1] == to[end-1] {
		end--
	}
	if _, err := f.WriteAt(to[common:], int64(common)); err != nil {
		return err
	}
	if _, err := f.WriteAt(to[start:end], int64(start)); err != nil {
		return err
	}
	if err := f.Truncate(int64(len(to))); err != nil {
		return err
	}
	return flush(f.File)
}

// putBack gives the file the content before, whatever it holds now.
func (f *File) putBack(before []byte) error {
	now, err := f.current()
	if err != nil {
		return err
	}
	return f.turn(now, before)
}

// current returns the file's content, which may have changed since Info.
func (f *File) current() ([]byte, error) {
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	return (&File{File: f.File, Info: info}).Head(MaxBytes + 1)
}
