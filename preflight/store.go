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

	"github.com/toolbatch/toolbatch/internal/paths"
	"github.com/toolbatch/toolbatch/internal/regular"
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
	// check returns why a resolved name is not a regular file, or nil.
	check(name string) error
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

func (disk) check(name string) error { return refusal(regular.Check(os.Lstat(name))) }

func (d disk) open(name string) (fs.File, error) {
	// Most names do not exist, and os.Root would open each folder to find that out.
	if err := d.check(name); err != nil {
		return nil, err
	}
	// os.Root keeps a symlink that has appeared since inside the root.
	dir := d.root
	rel, inside := paths.Below(dir, name)
	if !inside { // the global file, or an import of it
		dir, rel = path.Split(name)
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	file, _, err := regular.OpenListed(root, rel, os.O_RDONLY)
	if err != nil {
		return nil, refusal(err)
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
	at := dir
	rest, ok := paths.Below(dir, name)
	if !ok {
		at, rest = "/", name
	}
	for links := 0; rest != ""; {
		var part string
		part, rest, _ = strings.Cut(rest, "/")
		next := path.Join(at, part)
		if rel, inside := paths.Below(h.root, next); inside && next != at {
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

func (h hostFS) check(name string) error {
	rel, inside := paths.Below(h.root, name)
	if !inside {
		return errOutside
	}
	return refusal(regular.Check(fs.Stat(h.fsys, rel)))
}

func (h hostFS) open(name string) (fs.File, error) {
	if err := h.check(name); err != nil {
		return nil, err
	}
	rel, _ := paths.Below(h.root, name)
	return h.fsys.Open(rel)
}

// refusal says what a file that is not regular means for a lookup.
func refusal(err error) error {
	switch {
	case errors.Is(err, regular.ErrFolder):
		return fs.ErrNotExist
	case errors.Is(err, regular.ErrSpecial):
		return fmt.Errorf("%w: %w", ErrSkipped, err)
	}
	return err
}

// isAbs also accepts a sandbox's "/workspace" on a Windows host.
func isAbs(name string) bool { return path.IsAbs(name) || filepath.IsAbs(name) }

// under undoes paths.Below. Unlike path.Join, it keeps the "//" of a network share.
func under(root, rel string) string {
	if rel == rootScope {
		return root
	}
	return strings.TrimSuffix(root, "/") + "/" + rel
}
