package preflight

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"
)

var (
	errOutside = fmt.Errorf("%w: it leads out of the root", ErrSkipped)
	errNowhere = fmt.Errorf("%w: its symlinks lead nowhere", ErrSkipped)
)

// A store is where instruction files are kept.
// Its names are absolute and slash-separated.
type store interface {
	// resolve follows the symlinks in name. The folder dir has none.
	resolve(dir, name string) (string, error)
	// open opens a resolved name, if it is a regular file.
	open(name string) (fs.File, error)
}

func newStore(root string, fsys fs.FS) (resolved string, _ store, _ error) {
	if fsys == nil {
		root, err := ResolveRoot(root)
		root = filepath.ToSlash(root)
		return root, disk{root}, err
	}
	if root = filepath.ToSlash(root); !isAbs(root) {
		return "", nil, fmt.Errorf("%q must be absolute when FS is set", root)
	}
	root = path.Clean(root)
	return root, hostFS{root, fsys}, nil
}

type disk struct{ root string }

func (disk) resolve(dir, name string) (string, error) {
	target, err := Resolve(context.Background(), filepath.FromSlash(dir), filepath.FromSlash(name))
	if _, fromSystem := errors.AsType[syscall.Errno](err); err != nil && !fromSystem {
		return "", errNowhere
	}
	return filepath.ToSlash(target.Name), err
}

func (d disk) open(name string) (fs.File, error) {
	// Opening a device can itself have effects, so look first.
	if err := regular(os.Stat(name)); err != nil {
		return nil, err
	}
	// The name may have changed since. os.Root then keeps a new symlink inside
	// the root, and O_NONBLOCK keeps a new pipe from blocking.
	open := os.OpenFile
	if rel, inside := below(d.root, name); inside {
		root, err := os.OpenRoot(d.root)
		if err != nil {
			return nil, err
		}
		defer func() { _ = root.Close() }()
		open, name = root.OpenFile, rel
	}
	file, err := open(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if err := regular(file.Stat()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// hostFS is a file system of the host's that stands for root.
type hostFS struct {
	root string
	fsys fs.FS
}

// resolve follows links itself, since an FS such as os.DirFS would follow them anywhere.
func (h hostFS) resolve(dir, name string) (string, error) {
	fsys, ok := h.fsys.(fs.ReadLinkFS)
	if !ok {
		return path.Clean(name), nil
	}
	at, rest := dir, strings.TrimPrefix(name, dir)
	for links := 0; rest != ""; {
		var part string
		part, rest, _ = strings.Cut(rest, "/")
		next := path.Join(at, part)
		if rel, inside := below(h.root, next); inside && next != at {
			info, err := fsys.Lstat(rel)
			switch {
			case errors.Is(err, fs.ErrNotExist):
				return path.Join(next, rest), nil
			case err != nil:
				return "", err
			case info.Mode()&fs.ModeSymlink != 0:
				if links++; links > maxLinks {
					return "", errNowhere
				}
				target, err := fsys.ReadLink(rel)
				if err != nil {
					return "", err
				}
				if next, rest = at, target+"/"+rest; path.IsAbs(target) {
					next = "/"
				}
			}
		}
		at = next
	}
	return at, nil
}

func (h hostFS) open(name string) (fs.File, error) {
	rel, inside := below(h.root, name)
	if !inside {
		return nil, errOutside
	}
	if err := regular(fs.Stat(h.fsys, rel)); err != nil {
		return nil, err
	}
	return h.fsys.Open(rel)
}

func regular(info fs.FileInfo, err error) error {
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return fs.ErrNotExist
	case info.Mode()&(fs.ModeNamedPipe|fs.ModeDevice|fs.ModeSocket) != 0:
		return fmt.Errorf("%w: it is a pipe, a socket or a device", ErrSkipped)
	}
	return nil
}

// isAbs also accepts a sandbox's "/workspace" on a Windows host.
func isAbs(name string) bool { return path.IsAbs(name) || filepath.IsAbs(name) }

// below returns name relative to root, if it lies there. Both are clean.
func below(root, name string) (rel string, inside bool) {
	rest, ok := strings.CutPrefix(name, strings.TrimSuffix(root, "/"))
	if rest == "" || rest == "/" {
		return rootScope, ok
	}
	return rest[1:], ok && rest[0] == '/'
}

// under undoes below. Unlike path.Join, it keeps the "//" of a network share.
func under(root, rel string) string {
	if rel == rootScope {
		return root
	}
	return strings.TrimSuffix(root, "/") + "/" + rel
}
