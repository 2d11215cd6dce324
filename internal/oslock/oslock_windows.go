package oslock

import (
	"os"

	"golang.org/x/sys/windows"
)

// The modes of a lock.
const (
	Shared    = 0
	Exclusive = windows.LOCKFILE_EXCLUSIVE_LOCK
)

// ErrHeld is wrapped by the error of Try if a lock is in the way.
const ErrHeld = windows.ERROR_LOCK_VIOLATION

// Try takes the lock, or fails at once.
func Try(f *os.File, mode uint32) error {
	err := windows.LockFileEx(windows.Handle(f.Fd()), mode|windows.LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, new(windows.Overlapped))
	return os.NewSyscallError("LockFileEx", err)
}

// Unlock drops the lock.
func Unlock(f *os.File) {
	_ = windows.UnlockFileEx(windows.Handle(f.Fd()), 0, 1, 0, new(windows.Overlapped))
}
