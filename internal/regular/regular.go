// Package regular opens a file only if it is a regular one, and never waits for a pipe.
package regular

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// The reasons for a refusal.
var (
	ErrFolder  = errors.New("it is a folder, not a file")
	ErrLink    = errors.New("it is a symbolic link")
	ErrSpecial = errors.New("it is a pipe, a socket or a device, not a regular file")
)

// NeverWait holds the flags that keep an open from hanging on a pipe, or from
// adopting a terminal, that has just taken a file's place. Windows ignores them.
const NeverWait = syscall.O_NONBLOCK | syscall.O_NOCTTY

// Open opens name in root with the given flag, and returns the file's state as
// opened. The name must be resolved: a symbolic link is refused. If another folder
// has taken the root's path, the file may be that folder's.
func Open(root *os.Root, name string, flag int) (*os.File, fs.FileInfo, error) {
	// Merely opening a device or a pipe can have effects, so look first. A look by
	// the full path takes one system call, where root takes two for each folder.
	// It is not confined, so only root may give the reason for a refusal.
	if Check(os.Lstat(filepath.Join(root.Name(), name))) != nil {
		if err := Check(root.Lstat(name)); err != nil {
			return nil, nil, err
		}
	}
	if file := openByPath(root, name, flag|NeverWait); file != nil {
		return checked(file)
	}
	return OpenListed(root, name, flag)
}

// OpenListed is [Open] for a name that was just seen to be a regular file, as in
// a folder's listing. It saves the first look.
func OpenListed(root *os.Root, name string, flag int) (*os.File, fs.FileInfo, error) {
	file, err := root.OpenFile(name, flag|NeverWait, 0)
	if err != nil {
		return nil, nil, err
	}
	return checked(file)
}

// checked closes file unless it is regular.
func checked(file *os.File) (*os.File, fs.FileInfo, error) {
	info, err := file.Stat()
	if err := Check(info, err); err != nil {
		_ = file.Close()
		return nil, nil, err
	}
	return file, info, nil
}

// Check takes the results of a Stat, and returns its error or why the file is not regular.
func Check(info fs.FileInfo, err error) error {
	switch {
	case err != nil:
		return err
	case Is(info.Mode()):
		return nil
	case info.IsDir():
		return ErrFolder
	case info.Mode()&fs.ModeSymlink != 0:
		return ErrLink
	}
	return ErrSpecial
}

// Is reports whether mode is a regular file's. It also accepts what Windows
// calls irregular, such as a file kept by OneDrive.
func Is(mode fs.FileMode) bool { return mode.Type()&^fs.ModeIrregular == 0 }
