package save

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
)

// checkUnchanged is the last look before a change, since the user's editor takes
// no lock. dir is the file's folder.
func (f *File) checkUnchanged(dir *os.Root) error {
	if !f.holdsWhatWasRead() {
		return errRaced
	}
	if now, err := dir.Lstat(filepath.Base(f.target.Name)); err != nil || !f.looksLike(now) {
		return errRaced
	}
	return nil
}

// changedAside reports whether what a rename has just moved from the file's name
// to aside holds a change that came after the last look.
func (f *File) changedAside(dir *os.Root, aside string) bool {
	now, err := dir.Lstat(aside)
	return err == nil && !f.looksLike(now)
}

func (f *File) looksLike(now fs.FileInfo) bool {
	return os.SameFile(f.Info, now) && f.Info.Size() == now.Size() && f.Info.Mode() == now.Mode() && f.Info.ModTime().Equal(now.ModTime())
}

// holdsWhatWasRead catches a change that keeps the size and the time, as one
// within a tick of the file system's clock does.
func (f *File) holdsWhatWasRead() bool {
	buffer := make([]byte, min(len(f.read), 32<<10))
	for at := 0; at < len(f.read); at += len(buffer) {
		want := f.read[at:min(at+len(buffer), len(f.read))]
		if n, _ := f.ReadAt(buffer[:len(want)], int64(at)); !bytes.Equal(buffer[:n], want) {
			return false
		}
	}
	return true
}
