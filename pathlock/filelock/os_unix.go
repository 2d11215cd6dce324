//go:build unix

package filelock

import (
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// defaultParent ignores TMPDIR: processes with different environments must still meet.
func defaultParent() (string, error) { return "/tmp", nil }

func folderName() string { return fmt.Sprint("toolbatch-locks-", os.Geteuid()) }

func checkPrivate(info fs.FileInfo) error {
	if owner := info.Sys().(*syscall.Stat_t).Uid; int(owner) != os.Geteuid() {
		return fmt.Errorf("belongs to another user (uid %d)", owner)
	}
	if mode := info.Mode().Perm(); mode&0o077 != 0 {
		return fmt.Errorf("is open to other users (mode %#o)", mode)
	}
	return nil
}

const shared, exclusive = unix.LOCK_SH, unix.LOCK_EX

// tryLock uses flock, which belongs to the open file. A lock of fcntl belongs to
// the process, and is dropped when it closes any descriptor of the file.
func tryLock(f *os.File, mode int) error {
	return os.NewSyscallError("flock", unix.Flock(int(f.Fd()), mode|unix.LOCK_NB))
}

func unlock(f *os.File) { _ = unix.Flock(int(f.Fd()), unix.LOCK_UN) }
