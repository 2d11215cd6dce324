//go:build unix

package filelock

import (
	"fmt"
	"io/fs"
	"os"
	"syscall"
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
