//go:build unix

package workspace

import (
	"fmt"
	"io/fs"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

type inode struct{ device, number uint64 }

// linkedInode identifies a regular file that has several names. Giving it a name moves its time of change.
func linkedInode(path string) (file inode, changed time.Time, linked bool) {
	var stat unix.Stat_t
	if unix.Lstat(path, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFREG || stat.Nlink < 2 {
		return inode{}, time.Time{}, false
	}
	return inode{uint64(stat.Dev), stat.Ino}, time.Unix(stat.Ctim.Unix()), true //nolint:unconvert // its type depends on the system
}

// FileID returns what all names of a file have in common, or "" if it has only
// one. On macOS every file has several, since volumes fold case.
func FileID(info fs.FileInfo) string {
	stat := info.Sys().(*syscall.Stat_t)
	if stat.Nlink < 2 && runtime.GOOS != "darwin" {
		return ""
	}
	return fmt.Sprintf("inode %d:%d", stat.Dev, stat.Ino)
}
