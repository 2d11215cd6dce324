package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/internal/regular"
	"github.com/toolbatch/toolbatch/preflight"
)

var (
	errOutside    = errors.New("it is outside the working folder, and only files inside can be used")
	errRedirected = errors.New("a link on the way changed after the call was approved; make the call again")
)

// A location is where a declared path leads, inside the root.
type location struct{ absolute, relative string }

// checkNames rejects names that no file can have. The system would notice only
// if their folder exists, which may be up to a call that runs beside this one.
func checkNames(access batch.Access) error {
	// Each step of os.Root starts at the top, so making folders is quadratic in their depth.
	const maxElement, maxPath, maxDepth = 255, 4096, 256
	for _, name := range access.Paths() {
		switch {
		case name == "":
			return errors.New("a path must not be empty")
		case len(name) > maxPath:
			return fmt.Errorf("the path is longer than %d bytes", maxPath)
		case strings.Count(filepath.ToSlash(name), "/") > maxDepth:
			return fileError(name, fmt.Errorf("the path is more than %d folders deep", maxDepth))
		case strings.ContainsRune(name, 0):
			return fileError(name, errors.New("a path cannot hold a NUL character"))
		}
		for element := range strings.SplitSeq(filepath.ToSlash(name), "/") {
			if len(element) > maxElement && (runtime.GOOS == "linux" || utf8.RuneCountInString(element) > maxElement) {
				return fileError(name, fmt.Errorf("a name in it is longer than %d bytes", maxElement))
			}
		}
	}
	return nil
}

// oneFile declares a read or a write of a file.
func oneFile(kind batch.Kind, name string) (batch.Access, error) {
	access := batch.Access{Kind: kind, Reads: []string{name}}
	if kind == batch.KindWrite {
		access.Reads, access.Writes = nil, access.Reads
	}
	// Resolving would drop the slash, and Write would make a file of the folder.
	if _, last := filepath.Split(name); last == "" || last == "." {
		return batch.Access{}, cmp.Or(checkNames(access), fileError(name, regular.ErrFolder))
	}
	return access, nil
}

// resolve returns where the paths lead now, in the order of access.Paths.
func (s *Set) resolve(ctx context.Context, access batch.Access) ([]location, error) {
	if access.Kind == batch.KindDelegate || access.Kind == batch.KindControl {
		if len(access.Paths()) > 0 {
			return nil, fmt.Errorf("tools: a %s cannot declare paths", access.Kind)
		}
	}
	var paths []location
	for _, name := range access.Paths() {
		path, err := preflight.Resolve(ctx, s.root.Name(), name)
		if err != nil {
			return nil, shortened{err}
		}
		relative, ok := s.relative(path.Name)
		if !ok {
			return nil, fileError(name, errOutside)
		}
		paths = append(paths, location{path.Name, relative})
	}
	return paths, nil
}

// relative returns a resolved name as seen from the root, if it is inside.
func (s *Set) relative(name string) (string, bool) {
	root := s.root.Name()
	if relative, err := filepath.Rel(root, name); err == nil && filepath.IsLocal(relative) {
		return relative, true
	}
	// On a volume that folds case, the root has other spellings.
	key := preflight.Key(root)
	for dir := name; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if preflight.Key(dir) == key {
			a, errA := os.Stat(dir)
			b, errB := s.root.Stat(".")
			relative, err := filepath.Rel(dir, name)
			return relative, errors.Join(errA, errB, err) == nil && os.SameFile(a, b)
		}
	}
	return "", false
}

// sameAccess reports whether an executor prepared a call as the set declares
// it, and for the places where its paths lead now.
func sameAccess(bound, declared batch.Access, paths []location) bool {
	locked := bound.Kind == batch.KindRead || bound.Kind == batch.KindWrite
	needsLock := declared.Kind == batch.KindRead || declared.Kind == batch.KindWrite && len(declared.Writes) > 0
	return (locked || !needsLock) && len(bound.Writes) == len(declared.Writes) &&
		slices.EqualFunc(bound.Paths(), paths, func(name string, path location) bool {
			// Windows respells a name once the file exists.
			return name == path.absolute || runtime.GOOS == "windows" && strings.EqualFold(name, path.absolute)
		})
}

// redirected returns the index of a path that has left the place which an
// executor approved for it, or -1 if there is none or the declarations differ.
func redirected(bound, declared batch.Access, paths []location) int {
	if bound.Kind != declared.Kind || len(bound.Writes) != len(declared.Writes) || len(bound.Reads) != len(declared.Reads) {
		return -1
	}
	for i, approved := range bound.Paths() {
		if rest, err := filepath.Rel(approved, paths[i].absolute); err != nil || !filepath.IsLocal(rest) {
			return i
		}
	}
	return -1
}
