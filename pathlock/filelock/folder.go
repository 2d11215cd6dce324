package filelock

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	journalName = "journal-v1"
	ownerPrefix = "owner-"
)

// A folder is the private folder, with the journal and a file for each living session.
type folder struct {
	root    *os.Root
	journal openFile
	ownName string
	own     openFile // locked from join to close
}

type openFile struct {
	*os.File
	info fs.FileInfo
}

func folderIn(parent string) (dir string, err error) {
	if parent == "" {
		if parent, err = defaultParent(); err != nil {
			return "", err
		}
	}
	return filepath.Abs(filepath.Join(parent, folderName()))
}

func openFolder(dir string) (*folder, error) {
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	info, err := os.Lstat(dir)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return nil, fmt.Errorf("%s is a file or a link, not a folder", dir)
	}
	if err := checkPrivate(info); err != nil {
		return nil, fmt.Errorf("%s %w", dir, err)
	}
	f := &folder{ownName: ownerPrefix + rand.Text()}
	if f.root, err = os.OpenRoot(dir); err != nil {
		return nil, err
	}
	if opened, err := f.root.Stat("."); err != nil || !os.SameFile(info, opened) {
		f.root.Close()
		return nil, fmt.Errorf("%s changed while it was opened", dir)
	}
	if f.journal, err = f.create(journalName); err != nil {
		f.root.Close()
		return nil, err
	}
	return f, nil
}

func (f *folder) create(name string) (openFile, error) {
	file, err := f.root.OpenFile(name, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return openFile{}, err
	}
	info, err := file.Stat()
	if err != nil {
		file.Close()
		return openFile{}, err
	}
	return openFile{file, info}, nil
}

// join creates and locks the session's file. The journal's lock keeps others
// from surveying between the two.
func (f *folder) join() error {
	own, err := f.create(f.ownName)
	if err != nil {
		return err
	}
	if err := tryLock(own.File); err != nil {
		own.Close()
		return err
	}
	f.own = own
	return nil
}

func (f *folder) joined() bool { return f.own.File != nil }

// intact reports whether a newcomer would find the files that are open here.
func (f *folder) intact() bool {
	found := func(name string, open openFile) bool {
		info, err := os.Lstat(filepath.Join(f.root.Name(), name))
		return err == nil && os.SameFile(info, open.info)
	}
	return found(journalName, f.journal) && (!f.joined() || found(f.ownName, f.own))
}

// survey returns the names of the living sessions' files, and removes the
// others. It needs the journal's lock.
func (f *folder) survey() (living map[string]bool, err error) {
	entries, err := fs.ReadDir(f.root.FS(), ".")
	if err != nil {
		return nil, err
	}
	living = map[string]bool{}
	for _, entry := range entries {
		switch name := entry.Name(); {
		case !strings.HasPrefix(name, ownerPrefix):
		case f.abandoned(name):
			_ = f.root.Remove(name) // or the next survey does
		default:
			living[name] = true
		}
	}
	return living, nil
}

// abandoned reports whether it is certain that nobody has name locked.
func (f *folder) abandoned(name string) bool {
	file, err := f.root.Open(name)
	if err != nil {
		return errors.Is(err, fs.ErrNotExist)
	}
	defer file.Close()
	if tryLock(file) != nil {
		return false
	}
	unlock(file)
	return true
}

func (f *folder) close() {
	if f.joined() {
		unlock(f.own.File)
		f.own.Close()
		_ = f.root.Remove(f.ownName) // or a survey does
	}
	f.journal.Close()
	f.root.Close()
}
