//go:build unix

package workspace

import (
	"fmt"
	"io/fs"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

type inode struct{ device, number uint64 }

func statLinked(path string) (file linkedFile, linked bool) {
	var stat unix.Stat_t
	if unix.Lstat(path, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFREG || stat.Nlink < 2 {
		return linkedFile{}, false
	}
	return linkedFile{inode{uint64(stat.Dev), stat.Ino}, uint64(stat.Nlink), stat.Ctim.Nano()}, true //nolint:unconvert // the types depend on the system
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
