//go:build unix

package preflight

import (
	"errors"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/toolbatch/toolbatch/internal/paths"
)

// stride is the most folders that a prober asks the system to walk at once.
const stride = 16

// A prober looks at the names of one walk. The system walks the whole of each
// name that it is given, so in a deep tree a prober keeps a folder on the way
// open and starts there. The zero value is ready.
type prober struct {
	dir string // empty if none is open
	fd  int
}

// lstat skips os.Lstat, whose allocations are a large part of a call's cost.
func (p *prober) lstat(name string) (entry, error) {
	from, rest := p.shorten(name)
	var st unix.Stat_t
	err := unix.Fstatat(from, rest, &st, unix.AT_SYMLINK_NOFOLLOW)
	for errors.Is(err, unix.EINTR) {
		err = unix.Fstatat(from, rest, &st, unix.AT_SYMLINK_NOFOLLOW)
	}
	kind := st.Mode & unix.S_IFMT
	dir := kind == unix.S_IFDIR
	return entry{link: kind == unix.S_IFLNK, dir: dir, hardLinked: !dir && st.Nlink > 1}, err
}

// shorten returns a folder's descriptor, and the way from there to name.
func (p *prober) shorten(name string) (from int, rest string) {
	from, rest = unix.AT_FDCWD, name
	if below, ok := paths.Below(p.dir, name); ok && p.dir != "" {
		from, rest = p.fd, below
	}
	if strings.Count(rest, separator) < stride {
		return from, rest
	}
	dir, base := filepath.Split(rest)
	fd, err := unix.Openat(from, dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return from, rest // a folder may allow a search and no reading
	}
	p.close()
	p.dir, p.fd = name[:len(name)-len(base)-1], fd
	return fd, base
}

func (p *prober) close() {
	if p.dir != "" {
		_ = unix.Close(p.fd)
	}
}

func anchor(dir, name string) string { return dir + separator + name }

func nativeName(_, name string) string { return name }

func longName(name string) string { return name }
