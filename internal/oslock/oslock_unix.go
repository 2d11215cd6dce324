//go:build unix

package oslock

import (
	"os"

	"golang.org/x/sys/unix"
)

// The modes of a lock.
const (
	Shared    = unix.LOCK_SH
	Exclusive = unix.LOCK_EX
)

// ErrHeld is wrapped by the error of Try if a lock is in the way.
const ErrHeld = unix.EWOULDBLOCK

// Try takes the lock, or fails at once. It uses flock, which belongs to the open file. A
// lock of fcntl belongs to the process, and is dropped when it closes any descriptor of the file.
func Try(f *os.File, mode int) error {
	return os.NewSyscallError("flock", unix.Flock(int(f.Fd()), mode|unix.LOCK_NB))
}

// Unlock drops the lock. Close alone may not: a child shares the open file between its fork and its exec.
func Unlock(f *os.File) { _ = unix.Flock(int(f.Fd()), unix.LOCK_UN) }
