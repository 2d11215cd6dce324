package save

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// The store is one folder for each user, with an entry for each save that a kill
// would leave half done. It exists only while it has one, so one system call
// usually shows that there is nothing to recover.

// Folders are where [Recover] may change files.
type Folders interface {
	// Roots returns the resolved paths of the folders.
	Roots() []string
	// Writable returns the target for a resolved path, if it may be changed.
	Writable(path string) (Target, bool)
}

// Recover mends what killed processes have left half done in folders: a commit of
// several files, or an overwrite. It never waits for a file's lock, and what it
// cannot mend is left for the next time.
func Recover(folders Folders) {
	if _, err := os.Lstat(storePath()); err != nil {
		return
	}
	store, err := openStore()
	if err != nil {
		return
	}
	defer removeEmptyStore()
	defer store.Close()
	entries, _ := fs.ReadDir(store.FS(), ".")
	for _, entry := range entries {
		switch name := entry.Name(); {
		case IsTemporary(name):
			sweep(store)
		case entry.Type() == fs.ModeSymlink:
			recoverLinked(store, name, folders)
		case slices.ContainsFunc(folders.Roots(), func(root string) bool { return strings.HasPrefix(name, intentPrefix(root)) }):
			recoverIntent(store, name, folders)
		case strings.HasPrefix(name, anyIntentPrefix):
			removeIfOld(store, name)
		}
	}
}

// recoverLinked undoes the overwrite of the file that a link in the store leads to.
func recoverLinked(store *os.Root, name string, folders Folders) {
	path, err := store.Readlink(name)
	if err != nil {
		return
	}
	if target, ok := folders.Writable(path); ok && unheld(target) {
		if f, err := tryOpenToRead(target, true); err == nil {
			f.Close()
		}
	}
	if _, err := os.Lstat(filepath.Dir(path)); errors.Is(err, fs.ErrNotExist) {
		removeIfOld(store, name) // the backup went with its folder
	}
}

// unheld reports whether no save holds a file. On a volume without locks that cannot be known.
func unheld(target Target) bool {
	f, err := open(target, os.O_RDONLY)
	if err != nil {
		return false
	}
	defer f.Close()
	f.locked = lock(f.File, shared) == nil
	return f.locked
}

func removeIfOld(store *os.Root, name string) {
	if info, err := store.Lstat(name); err == nil && age(info) > orphanLife {
		_ = store.Remove(name)
	}
}

// addToStore calls add, and again if another process removed the empty store meanwhile.
func addToStore(add func(store *os.Root) error) error {
	try := func() error {
		if err := os.MkdirAll(storePath(), 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
		store, err := openStore()
		if err != nil {
			return err
		}
		defer store.Close()
		return add(store)
	}
	const mostTries = 100
	err := try()
	for tries := 1; tries < mostTries && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, errStoreMoved)); tries++ {
		err = try()
	}
	return err
}

var errStoreMoved = errors.New("the folder for backups is not what its name leads to")

// openStore refuses a folder or a link that another user has put in the store's place.
func openStore() (*os.Root, error) {
	store, err := os.OpenRoot(storePath() + string(filepath.Separator) + ".") // with the dot, a pipe fails to open
	if err != nil {
		return nil, err
	}
	opened, err := store.Stat(".")
	named, namedErr := os.Lstat(storePath())
	switch {
	case err != nil || namedErr != nil || !os.SameFile(opened, named):
		err = errStoreMoved
	case !ours(opened):
		err = fs.ErrPermission
	default:
		return store, nil
	}
	store.Close()
	return nil, err
}

func removeEmptyStore() { _ = syscall.Rmdir(storePath()) }
