package preflight

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// A Path is where a name leads. The file need not exist.
type Path struct {
	// Name is absolute and has no symlink, "." or ".." in it.
	Name string
	// HardLinked reports that the file has other names, which cannot be listed.
	HardLinked bool
}

// A Resolver finds where name leads. A relative name starts at root, which is
// absolute and already resolved. [Resolve] is the Resolver for the local disk.
//
// A Resolver must be safe for concurrent use, change nothing, and give a file
// that does not exist yet the Name it will have once it is created. If the
// name leads to no certain place, the error must wrap [ErrUnresolved].
type Resolver func(ctx context.Context, root, name string) (Path, error)

// ErrUnresolved reports a name that leads to no certain place, such as one
// with ".." after a missing folder, or a loop of symlinks.
var ErrUnresolved = errors.New("path cannot be resolved")

// Key returns the lock key for a resolved name: slash-separated, with letter
// case and Unicode normalization folded away. It folds on every system, since
// a mounted volume may fold where its host does not, and a needless wait is harmless.
func Key(name string) string {
	name = filepath.ToSlash(name)
	for i := range len(name) {
		if name[i] >= utf8.RuneSelf {
			// Upper-casing first joins the dotless i to I, as Windows does.
			return norm.NFD.String(cases.Fold().String(upper(norm.NFD.String(name))))
		}
	}
	return strings.ToLower(name)
}

func upper(s string) string { return strings.ToUpper(strings.ToLower(s)) }
