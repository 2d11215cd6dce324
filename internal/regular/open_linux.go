//go:build !android

package regular

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// openByPath opens name with one system call, or returns nil. The kernel refuses
// every symlink on the way, so a local name cannot lead out of the root's path.
func openByPath(root *os.Root, name string, flag int) *os.File {
	if !filepath.IsAbs(root.Name()) || !filepath.IsLocal(name) {
		return nil
	}
	path := filepath.Join(root.Name(), name)
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: uint64(flag | unix.O_CLOEXEC | unix.O_LARGEFILE), Resolve: unix.RESOLVE_NO_SYMLINKS})
	if err != nil {
		return nil
	}
	return os.NewFile(uintptr(fd), path)
}
