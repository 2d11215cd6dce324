package save

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sys/windows"
)

// storePath is this user's folder for backups.
var storePath = sync.OnceValue(func() string {
	parent, err := os.UserCacheDir()
	if err != nil {
		parent = os.TempDir()
	}
	return filepath.Join(parent, "toolbatch-backups")
})

// ours trusts the access list of the file's folder.
func ours(fs.FileInfo) bool { return true }

func identify(f *os.File, _ fs.FileInfo) (id identity, links uint64, err error) {
	var info windows.ByHandleFileInformation
	err = windows.GetFileInformationByHandle(windows.Handle(f.Fd()), &info)
	id = identity{uint64(info.VolumeSerialNumber), uint64(info.FileIndexHigh)<<32 | uint64(info.FileIndexLow)}
	return id, uint64(info.NumberOfLinks), err
}

// lockedByte lies past any content, since a lock here also stops other programs' reads.
func lockedByte() *windows.Overlapped { return &windows.Overlapped{OffsetHigh: math.MaxInt32} }

func lock(f *os.File, mode lockMode) error {
	flags := uint32(windows.LOCKFILE_FAIL_IMMEDIATELY)
	if mode == exclusive {
		flags |= windows.LOCKFILE_EXCLUSIVE_LOCK
	}
	err := windows.LockFileEx(windows.Handle(f.Fd()), flags, 0, 1, 0, lockedByte())
	if errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		return errBusy
	}
	return err
}

func unlock(f *os.File) { _ = windows.UnlockFileEx(windows.Handle(f.Fd()), 0, 1, 0, lockedByte()) }

func lateWriteError(*os.File) error { return nil }

// copyMetadata does nothing: the mode holds only the read-only flag, which a
// writable file lacks, and dst takes its access list from the folder.
func copyMetadata(*os.File, *File) error { return nil }
