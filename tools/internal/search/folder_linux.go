package search

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// opener opens each folder from the root with one system call, in which the
// kernel refuses every symlink and every way out.
func opener(root *os.Root) func(top *os.File, dir string) (folder, error) {
	return func(top *os.File, dir string) (folder, error) {
		how := unix.OpenHow{
			Flags:   unix.O_RDONLY | unix.O_DIRECTORY | unix.O_CLOEXEC,
			Resolve: unix.RESOLVE_BENEATH | unix.RESOLVE_NO_SYMLINKS,
		}
		fd, err := restarting(func() (int, error) { return unix.Openat2(int(top.Fd()), dir+".", &how) })
		switch {
		case err == nil:
			return &linuxFolder{fd: fd}, nil
		case errors.Is(err, unix.ENOSYS), errors.Is(err, unix.EPERM), errors.Is(err, unix.ENAMETOOLONG), errors.Is(err, unix.EAGAIN):
			// Linux before 5.6, a sandbox that forbids the call, or a path it can't take.
			return openRootFolder(root, dir)
		}
		return nil, err
	}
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
	fd   int
	file linuxFile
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
	f.file = linuxFile{fd: fd}
	return &f.file, nil
}

func (f *linuxFolder) close() { unix.Close(f.fd) }

type linuxFile struct {
	fd     int
	offset int64
}

// Read uses pread, which fails on a pipe that has taken the file's place since the listing.
func (f *linuxFile) Read(p []byte) (int, error) {
	n, err := restarting(func() (int, error) { return unix.Pread(f.fd, p, f.offset) })
	switch {
	case errors.Is(err, unix.ESPIPE), errors.Is(err, unix.EISDIR):
		return 0, ErrNotRegular
	case err != nil:
		return 0, err
	case n == 0 && len(p) > 0:
		return 0, io.EOF
	}
	f.offset += int64(n)
	return n, nil
}

func (f *linuxFile) Close() error { return unix.Close(f.fd) }
