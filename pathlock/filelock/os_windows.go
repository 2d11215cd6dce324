package filelock

import (
	"io/fs"
	"os"

	"golang.org/x/sys/windows"
)

func defaultParent() (string, error) {
	return windows.KnownFolderPath(windows.FOLDERID_LocalAppData, windows.KF_FLAG_DEFAULT)
}

func folderName() string { return "toolbatch-locks" }

// checkPrivate passes: the folder inherits the access list of its parent.
func checkPrivate(fs.FileInfo) error { return nil }

const shared, exclusive = 0, windows.LOCKFILE_EXCLUSIVE_LOCK

func tryLock(f *os.File, mode uint32) error {
	err := windows.LockFileEx(windows.Handle(f.Fd()), mode|windows.LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, new(windows.Overlapped))
	return os.NewSyscallError("LockFileEx", err)
}

func unlock(f *os.File) {
	_ = windows.UnlockFileEx(windows.Handle(f.Fd()), 0, 1, 0, new(windows.Overlapped))
}
