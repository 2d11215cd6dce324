//go:build unix

package save

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// storePath is this user's folder for backups. It ignores the environment, in
// which two processes may differ, and outlasts a restart where it can.
var storePath = sync.OnceValue(func() string {
	parent := "/var/tmp"
	if unix.Access(parent, unix.W_OK) != nil {
		parent = "/tmp"
	}
	return fmt.Sprintf("%s/toolbatch-backups-%d", parent, os.Geteuid())
})

// ours reports whether this user owns a file.
func ours(info fs.FileInfo) bool {
	return int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid()
}

func identify(_ *os.File, info fs.FileInfo) (id identity, links uint64, err error) {
	stat := info.Sys().(*syscall.Stat_t)
	return identity{uint64(stat.Dev), stat.Ino}, uint64(stat.Nlink), nil //nolint:unconvert // the types vary by system
}

// lock uses flock, which belongs to the open file. A lock of fcntl belongs to the
// process, so it would not keep two agents of one process apart.
func lock(f *os.File, mode lockMode) error {
	how := unix.LOCK_SH
	if mode == exclusive {
		how = unix.LOCK_EX
	}
	err := unix.Flock(int(f.Fd()), how|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) || errors.Is(err, unix.EINTR) {
		return errBusy
	}
	return err
}

func unlock(f *os.File) { _ = unix.Flock(int(f.Fd()), unix.LOCK_UN) }

// lateWriteError returns the error that a network file system reports only on
// closing, and leaves f open.
func lateWriteError(f *os.File) error {
	fd, err := unix.FcntlInt(f.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return err
	}
	return unix.Close(fd)
}

// copyMetadata gives dst the owner, extended attributes and mode of src.
func copyMetadata(dst *os.File, src *File) error {
	owner := src.Info.Sys().(*syscall.Stat_t)
	if err := dst.Chown(int(owner.Uid), int(owner.Gid)); err != nil {
		return err
	}
	if err := copyAttributes(dst, src.File); err != nil {
		return err
	}
	// Last, since a change of owner clears the setuid bit.
	return dst.Chmod(src.Info.Mode() &^ fs.ModeType)
}
