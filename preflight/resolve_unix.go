//go:build unix

package preflight

import (
	"errors"
	"syscall"
)

// lstat skips os.Lstat, whose allocations are a large part of a call's cost.
func lstat(name string) (entry, error) {
	var st syscall.Stat_t
	err := syscall.Lstat(name, &st)
	for errors.Is(err, syscall.EINTR) {
		err = syscall.Lstat(name, &st)
	}
	kind := st.Mode & syscall.S_IFMT
	dir := kind == syscall.S_IFDIR
	return entry{link: kind == syscall.S_IFLNK, dir: dir, hardLinked: !dir && st.Nlink > 1}, err
}

func anchor(dir, name string) string { return dir + separator + name }

func nativeName(_, name string) string { return name }

func longName(name string) string { return name }
