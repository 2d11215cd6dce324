package preflight

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/toolbatch/toolbatch/internal/paths"
)

const (
	maxLinks   = 255      // above every system's own limit, so only a loop reaches it
	maxNameLen = 32 << 10 // the longest path that Windows takes; other systems take less
	separator  = string(filepath.Separator)
)

// An entry is what resolution needs to know of one name on disk.
type entry struct{ link, dir, hardLinked bool }

// Resolve is the [Resolver] for the local disk. It follows symlinks as the
// operating system does, dangling ones included, and takes ".." from where a
// link leads. It does not look at the folders of root again, and does not
// confine name to root. Every error wraps [ErrUnresolved].
func Resolve(_ context.Context, root, name string) (Path, error) {
	if len(name) > maxNameLen {
		return Path{}, fmt.Errorf("%w: it is longer than %d bytes", ErrUnresolved, maxNameLen)
	}
	path, err := walk(root, name)
	if err != nil {
		return Path{}, fmt.Errorf("%w: %.300q: %w", ErrUnresolved, name, err)
	}
	return path, nil
}

// ResolveRoot returns the resolved name of a folder, to pass to [Resolve] as
// its root. A relative or empty dir starts at the working directory.
func ResolveRoot(dir string) (string, error) {
	if !filepath.IsAbs(dir) {
		wd, err := os.Getwd()
		if err != nil {
			return "", err
		}
		// filepath.Join would drop "link/.." without following the link.
		dir = anchor(wd, dir)
	}
	path, err := Resolve(context.Background(), filepath.VolumeName(dir)+separator, dir)
	return path.Name, err
}

func walk(root, name string) (Path, error) {
	if strings.IndexByte(name, 0) >= 0 {
		return Path{}, errors.New("it contains a NUL byte")
	}
	at, rest := start(root, root, name)
	last := entry{dir: true}
	for links := 0; rest != ""; {
		var part string
		part, rest, _ = strings.Cut(rest, separator)
		switch part {
		case "", ".":
			continue
		case "..":
			if !last.dir {
				return Path{}, fmt.Errorf("%q is not a folder", at)
			}
			at = filepath.Dir(at)
			continue
		}
		next := strings.TrimSuffix(at, separator) + separator + part
		found, err := lstat(next)
		switch {
		case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR):
			return missing(at, part, rest)
		case err != nil:
			return Path{}, err
		case !found.link:
			at, last = next, found
			continue
		}
		if links++; links > maxLinks {
			return Path{}, errors.New("too many levels of symbolic links")
		}
		target, err := os.Readlink(next)
		if err != nil {
			return Path{}, err
		}
		var head string
		at, head = start(root, at, target)
		rest = head + separator + rest
	}
	return Path{Name: longName(at), HardLinked: last.hardLinked}, nil
}

// start returns the resolved folder that name starts from, and the rest of name.
func start(root, dir, name string) (at, rest string) {
	name = nativeName(dir, name)
	if !filepath.IsAbs(name) {
		return dir, name
	}
	if rest, ok := paths.BelowOS(root, name); ok {
		return root, rest
	}
	volume := filepath.VolumeName(name)
	return volume + separator, name[len(volume):]
}

// missing names a path whose element part does not exist in the folder at.
func missing(at, part, rest string) (Path, error) {
	for later := range strings.SplitSeq(rest, separator) {
		if later == ".." {
			return Path{}, fmt.Errorf(`".." follows %q, which does not exist`, filepath.Join(at, part))
		}
	}
	return Path{Name: filepath.Join(longName(at), part, rest)}, nil
}
