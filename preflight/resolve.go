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
	maxSteps   = 4096     // twice the depth of the longest path that Linux takes
	maxNameLen = 32 << 10 // the longest path that Windows takes; other systems take less
	separator  = string(filepath.Separator)
)

// An entry is what resolution needs to know of one name on disk.
type entry struct{ link, dir, hardLinked bool }

// Resolve is the [Resolver] for the local disk. It follows symlinks as the
// operating system does, dangling ones included, and takes ".." from where a
// link leads. It does not look at the folders of root again, and does not
// confine name to root. Every error wraps [ErrUnresolved].
//
// It refuses a name of more than 32 KiB, and one that passes more than 255
// symlinks or 4,096 existing files and folders.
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
	var disk prober
	defer disk.close()
	var names strings.Builder
	for links, steps := 0, 0; rest != ""; {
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
		if steps++; steps > maxSteps {
			return Path{}, fmt.Errorf("it passes more than %d files and folders", maxSteps)
		}
		next := extend(&names, at, part, len(rest))
		found, err := disk.lstat(next)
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

// extend returns the name of part in dir. On the way down, each name continues
// the last in buffer, with no copy. spare is how many more bytes may follow.
func extend(buffer *strings.Builder, dir, part string, spare int) string {
	if dir = strings.TrimSuffix(dir, separator); buffer.String() != dir {
		buffer.Reset()
		buffer.Grow(len(dir) + len(part) + min(spare, 256) + 2*len(separator))
		buffer.WriteString(dir)
	}
	buffer.WriteString(separator)
	buffer.WriteString(part)
	return buffer.String()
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
