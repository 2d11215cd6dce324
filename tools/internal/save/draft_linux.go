package save

import (
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/toolbatch/toolbatch/internal/regular"
)

// descriptors is the only way for a process without privileges to name an unnamed file.
const descriptors = "/proc/self/fd/"

var haveDescriptors = sync.OnceValue(func() bool { return unix.Access(descriptors, unix.F_OK) == nil })

// openUnnamed returns a new file that no listing shows and no crash leaves behind, or nil.
func openUnnamed(dir *os.Root, perm fs.FileMode) *os.File {
	if !haveDescriptors() {
		return nil
	}
	f, err := dir.OpenFile(".", unix.O_TMPFILE|os.O_RDWR|regular.NeverWait, perm)
	if err != nil {
		return nil
	}
	// Older kernels ignore the umask here on a file system without access control lists.
	if info, err := f.Stat(); err != nil || info.Mode()&0o002 != 0 {
		f.Close()
		return nil
	}
	return f
}

// linkUnnamed gives a file from openUnnamed a name in dir, which must be free.
func linkUnnamed(f *os.File, dir *os.Root, name string) error {
	folder, err := dir.OpenFile(filepath.Dir(name), unix.O_DIRECTORY|regular.NeverWait, 0)
	if err != nil {
		return err
	}
	defer folder.Close()
	return unix.Linkat(unix.AT_FDCWD, descriptors+strconv.Itoa(int(f.Fd())), int(folder.Fd()), filepath.Base(name), unix.AT_SYMLINK_FOLLOW)
}

// exchange swaps two names in dir in one step. To a watcher, the file at leaving
// moves away first and the other takes its place second, as with an editor's save.
func exchange(dir *os.Root, leaving, coming string) error {
	folder, err := dir.OpenFile(".", unix.O_DIRECTORY|regular.NeverWait, 0)
	if err != nil {
		return err
	}
	defer folder.Close()
	return unix.Renameat2(int(folder.Fd()), leaving, int(folder.Fd()), coming, unix.RENAME_EXCHANGE)
}
