package filelock

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/toolbatch/toolbatch/internal/oslock"
)

const (
	journalName = "journal-v2"
	ownerPrefix = "owner-" // locked by a living session
	newPrefix   = "new-"   // an owner's file that may not be locked yet
	nextPrefix  = "next-"  // about to replace the journal
)

// A folder is the private folder, with the journal and a file for each living session.
type folder struct {
	root    *os.Root
	dir     *os.File
	ownName string
	own     openFile // locked until close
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
	if f.dir, err = f.root.Open("."); err != nil {
		f.root.Close()
		return nil, err
	}
	// systemd-tmpfiles, which clears old files out of /tmp, spares a locked folder.
	_ = oslock.Try(f.dir, oslock.Shared)
	f.sweep()
	if err := f.join(); err != nil {
		f.dir.Close()
		f.root.Close()
		return nil, err
	}
	return f, nil
}

func (f *folder) create(name string, flag int) (openFile, error) {
	file, err := f.root.OpenFile(name, os.O_RDWR|os.O_CREATE|flag, 0o600)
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

// join creates and locks the session's file. Anyone may remove a file that is
// not locked, so it gets its real name only afterwards.
func (f *folder) join() error {
	const attempts = 100 // each is lost only to a process that starts at that instant
	var err error
	for range attempts {
		name := newPrefix + rand.Text()
		if f.own, err = f.create(name, os.O_EXCL); err != nil {
			return err
		}
		if err = oslock.Try(f.own.File, oslock.Exclusive); err == nil {
			err = f.root.Rename(name, f.ownName)
		}
		if err == nil {
			return nil
		}
		f.own.Close()
		f.remove(name)
	}
	return err
}

func (f *folder) joined() bool { return f.holds(f.ownName, f.own) }

// holds reports whether a newcomer would find the open file under name.
func (f *folder) holds(name string, open openFile) bool {
	info, err := os.Lstat(filepath.Join(f.root.Name(), name))
	return err == nil && os.SameFile(info, open.info)
}

// sweep removes the files that dead processes have left.
func (f *folder) sweep() {
	entries, _ := fs.ReadDir(f.root.FS(), ".") // or the next sweep does
	for _, entry := range entries {
		name := entry.Name()
		f.removeIfAbandoned(name)
		// Removing one that is in use is safe, but makes its maker start again.
		if info, err := entry.Info(); err == nil && strings.HasPrefix(name, nextPrefix) && time.Since(info.ModTime()) > time.Minute {
			f.remove(name)
		}
	}
}

// removeIfAbandoned reports whether it is certain that no session has name
// locked. It tries a shared lock, so that a process which is stopped here
// cannot make the dead look alive.
func (f *folder) removeIfAbandoned(name string) bool {
	if !strings.HasPrefix(name, ownerPrefix) && !strings.HasPrefix(name, newPrefix) || !filepath.IsLocal(name) {
		return true // no session has such a name
	}
	file, err := f.root.Open(name)
	if err != nil {
		return errors.Is(err, fs.ErrNotExist)
	}
	defer file.Close()
	if oslock.Try(file, oslock.Shared) != nil {
		return false
	}
	oslock.Unlock(file)
	f.remove(name)
	return true
}

// remove may fail, and leave the file to a later sweep.
func (f *folder) remove(name string) { _ = f.root.Remove(name) }

func (f *folder) close() {
	oslock.Unlock(f.own.File)
	f.own.Close()
	f.remove(f.ownName)
	f.dir.Close()
	f.root.Close()
}
