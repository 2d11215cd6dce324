//go:build unix

package save

import (
	"io/fs"
	"os"
	"syscall"
)

func (f *File) HardLinked() bool {
	return f.Info.Sys().(*syscall.Stat_t).Nlink > 1
}

// copyMetadata gives dst the owner, extended attributes and mode of f.
func (f *File) copyMetadata(dst *os.File) error {
	owner := f.Info.Sys().(*syscall.Stat_t)
	if err := dst.Chown(int(owner.Uid), int(owner.Gid)); err != nil {
		return err
	}
	if err := copyAttributes(dst, f.File); err != nil {
		return err
	}
	// Last, since a change of owner clears the setuid bit.
	return dst.Chmod(f.Info.Mode() &^ fs.ModeType)
}
