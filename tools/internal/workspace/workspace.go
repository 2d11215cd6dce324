// Package workspace says where the file tools may go: which root holds a path,
// whether it may be written, and whether the host has denied it.
package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/toolbatch/toolbatch/preflight"
	"github.com/toolbatch/toolbatch/tools/internal/save"
)

// The reasons why a path cannot be used. They are worded for a model.
var (
	ErrOutside      = errors.New("it is outside the working folder")
	ErrDenied       = errors.New("access to it is denied")
	errReadOnly     = errors.New("it is in a folder that can only be read")
	errReadOnlyLink = errors.New("it is a hard link to a file in a folder that can only be read, and a change would reach both")
	errTemporary    = errors.New("that name is kept for files that are being saved")
)

// Options are as in package tools.
type Options struct {
	Roots, ReadOnlyRoots []string
	Deny                 func(path string) bool
}

// A Workspace is a working folder and further roots. It is safe for concurrent use.
type Workspace struct {
	roots []*root // the working folder first
	deny  func(path string) bool
	made  made

	deniedLinks, readOnlyLinks linkIndex
}

// A Place is a path that a tool may use.
type Place struct {
	// Root is the same pointer for as long as its path names the same folder.
	Root *os.Root
	// Name is relative to Root, and Path is absolute. Both are resolved.
	Name, Path string
}

// Open opens the working folder dir and the other roots, which must all exist.
func Open(dir string, opts Options) (*Workspace, error) {
	w := &Workspace{deny: opts.Deny}
	errs := []error{w.add(dir, false)}
	for i, dirs := range [][]string{opts.Roots, opts.ReadOnlyRoots} {
		for _, dir := range dirs {
			if filepath.IsAbs(dir) {
				errs = append(errs, w.add(dir, i == 1))
			} else {
				errs = append(errs, fmt.Errorf("%q is not an absolute path", dir))
			}
		}
	}
	if err := errors.Join(errs...); err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

func (w *Workspace) add(dir string, readOnly bool) error {
	r, err := openRoot(dir, readOnly)
	if err == nil {
		w.roots = append(w.roots, r)
	}
	return err
}

// Close closes the roots. No Place may be in use.
func (w *Workspace) Close() error {
	var errs []error
	for _, r := range w.roots {
		errs = append(errs, r.close())
	}
	return errors.Join(errs...)
}

// Dir returns the resolved path of the working folder.
func (w *Workspace) Dir() string { return w.roots[0].path }

// Root returns the working folder. If its path names no folder, that is the one which it last named.
func (w *Workspace) Root() *os.Root {
	opened, _ := w.roots[0].current()
	return opened
}

// Others returns the resolved paths of the other roots.
func (w *Workspace) Others() (all, readOnly []string) {
	for _, r := range w.roots[1:] {
		all = append(all, r.path)
		if r.readOnly {
			readOnly = append(readOnly, r.path)
		}
	}
	return all, readOnly
}

// Shown returns the name of p for a model: relative in the working folder, and absolute elsewhere.
func (w *Workspace) Shown(p Place) string {
	if p.Root.Name() == w.Dir() {
		return p.Name
	}
	return p.Path
}

// Resolve returns where a name that a model gave leads now, if it may be used.
func (w *Workspace) Resolve(ctx context.Context, name string, write bool) (Place, error) {
	name, err := Expand(name)
	if err != nil {
		return Place{}, err
	}
	path, err := preflight.Resolve(ctx, w.Dir(), name)
	if err != nil {
		return Place{}, err
	}
	r, relative, err := w.locate(name, path.Name, write)
	if err != nil {
		return Place{}, err
	}
	opened, err := r.current()
	if err != nil {
		return Place{}, err
	}
	return Place{opened, relative, path.Name}, nil
}

// Check returns why a name that was resolved to path may not be used, or nil.
func (w *Workspace) Check(name, path string, write bool) error {
	_, _, err := w.locate(name, path, write)
	return err
}

func (w *Workspace) locate(name, path string, write bool) (*root, string, error) {
	r, relative, readOnly := w.find(path)
	switch {
	case r == nil && len(w.roots) == 1:
		return nil, "", fmt.Errorf("%w, and only files inside can be used", ErrOutside)
	case r == nil:
		others, _ := w.Others()
		return nil, "", fmt.Errorf("%w and the other folders that can be used, %.200q", ErrOutside, others)
	case w.deny != nil && (w.Denies(path) || w.deniesAsSpelled(name, path)):
		return nil, "", ErrDenied
	case save.IsTemporary(filepath.Base(path)):
		return nil, "", errTemporary // a backup may hold the bytes of a denied file
	case write && readOnly:
		return nil, "", errReadOnly
	case write && w.linkedToReadOnly(path):
		return nil, "", errReadOnlyLink
	}
	return r, relative, nil
}

// find returns the root that opens path, or nil. Where roots nest, that is the
// working folder or else the outermost, and the innermost says whether path is read-only.
func (w *Workspace) find(path string) (opener *root, relative string, readOnly bool) {
	innermost := 0
	for _, r := range w.roots {
		rest, ok := r.relative(path)
		if !ok {
			continue
		}
		if opener == nil || opener != w.roots[0] && len(r.path) < len(opener.path) {
			opener, relative = r, rest
		}
		if len(r.path) >= innermost {
			innermost, readOnly = len(r.path), r.readOnly
		}
	}
	return opener, relative, readOnly
}
