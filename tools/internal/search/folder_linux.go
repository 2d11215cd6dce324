package search

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"

	"github.com/toolbatch/toolbatch/internal/regular"
)

// opener opens each folder from the root with one system call, in which the
// kernel refuses every symlink and every way out.
func opener(root *os.Root) func(top *os.File, dir string) (folder, error) {
	local := isLocal(root)
	return func(top *os.File, dir string) (folder, error) {
		fd, err := openBeneath(top, dir, unix.RESOLVE_NO_XDEV)
		otherVolume := errors.Is(err, unix.EXDEV)
		if otherVolume {
			fd, err = openBeneath(top, dir, 0)
		}
		switch {
		case err == nil:
			return &linuxFolder{fd: fd, local: local && !otherVolume}, nil
		case errors.Is(err, unix.ENOSYS), errors.Is(err, unix.EPERM), errors.Is(err, unix.ENAMETOOLONG), errors.Is(err, unix.EAGAIN):
			// Linux before 5.6, a sandbox that forbids the call, or a path it can't take.
			return openRootFolder(root, dir)
		}
		return nil, err
	}
}

func openBeneath(top *os.File, dir string, resolve uint64) (int, error) {
	how := unix.OpenHow{
		Flags:   unix.O_RDONLY | unix.O_DIRECTORY | unix.O_CLOEXEC,
		Resolve: unix.RESOLVE_BENEATH | unix.RESOLVE_NO_SYMLINKS | resolve,
	}
	return restarting(func() (int, error) { return unix.Openat2(int(top.Fd()), dir+".", &how) })
}

// isLocal reports whether root is on a file system where a read comes up short
// only at the end of the file. That is not so for /proc, nor always for FUSE.
func isLocal(root *os.Root) bool {
	top, err := root.Open(".")
	if err != nil {
		return false
	}
	defer top.Close()
	var volume unix.Statfs_t
	if unix.Fstatfs(int(top.Fd()), &volume) != nil {
		return false
	}
	switch uint32(volume.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC, unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC:
		return true
	}
	return false
}

func restarting(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); !errors.Is(err, unix.EINTR) {
			return n, err
		}
	}
}

// A linuxFolder saves the calls that package os makes for each file: to stat
// it, and to offer it to the poller.
type linuxFolder struct {
	fd    int
	local bool // see isLocal
	file  linuxFile
}

// Offsets in struct linux_dirent64.
const (
	direntLength = 16
	direntType   = 18
	direntName   = 19
)

func (f *linuxFolder) list(entries []entry, scratch []byte) ([]entry, error) {
	for {
		n, err := restarting(func() (int, error) { return unix.Getdents(f.fd, scratch) })
		if n <= 0 {
			return entries, err
		}
		names := string(scratch[:n]) // one allocation for all
		for at := 0; at < n; at += int(binary.NativeEndian.Uint16(scratch[at+direntLength:])) {
			start := at + direntName
			name := names[start : start+bytes.IndexByte(scratch[start:n], 0)]
			kind := scratch[at+direntType]
			if kind == unix.DT_UNKNOWN {
				kind = f.kindOf(name)
			}
			if kind == unix.DT_REG || kind == unix.DT_DIR && name != "." && name != ".." {
				entries = append(entries, entry{name, kind == unix.DT_DIR})
			}
		}
	}
}

// kindOf serves file systems that leave the type out of their listings.
func (f *linuxFolder) kindOf(name string) byte {
	var stat unix.Stat_t
	if unix.Fstatat(f.fd, name, &stat, unix.AT_SYMLINK_NOFOLLOW) != nil {
		return unix.DT_UNKNOWN
	}
	return byte(stat.Mode & unix.S_IFMT >> 12) // IFTODT in dirent.h
}

func (f *linuxFolder) open(name string) (io.ReadCloser, error) {
	const flags = unix.O_RDONLY | unix.O_NOFOLLOW | unix.O_NONBLOCK | unix.O_NOCTTY | unix.O_CLOEXEC
	fd, err := restarting(func() (int, error) { return unix.Openat(f.fd, name, flags, 0) })
	if err != nil {
		return nil, err
	}
	f.file = linuxFile{fd: fd, local: f.local}
	return &f.file, nil
}

func (f *linuxFolder) close() { unix.Close(f.fd) }

type linuxFile struct {
	fd     int
	local  bool
	offset int64
}

// Read uses pread, which fails on a pipe that has taken the file's place since the listing.
func (f *linuxFile) Read(p []byte) (int, error) {
	n, err := restarting(func() (int, error) { return unix.Pread(f.fd, p, f.offset) })
	switch {
	case errors.Is(err, unix.ESPIPE), errors.Is(err, unix.EISDIR):
		return 0, regular.ErrSpecial
	case err != nil:
		return 0, err
	case n == 0 && len(p) > 0:
		return 0, io.EOF
	}
	f.offset += int64(n)
	if f.local && n < len(p) {
		return n, io.EOF // which saves a quarter of the calls for a small file
	}
	return n, nil
}

func (f *linuxFile) Close() error { return unix.Close(f.fd) }
