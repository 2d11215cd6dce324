package filelock

import (
	"io/fs"

	"golang.org/x/sys/windows"
)

func defaultParent() (string, error) {
	return windows.KnownFolderPath(windows.FOLDERID_LocalAppData, windows.KF_FLAG_DEFAULT)
}

func folderName() string { return "toolbatch-locks" }

// checkPrivate passes: the folder inherits the access list of its parent.
func checkPrivate(fs.FileInfo) error { return nil }
