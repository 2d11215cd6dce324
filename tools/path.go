package tools

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/internal/paths"
	"github.com/toolbatch/toolbatch/internal/regular"
	"github.com/toolbatch/toolbatch/preflight"
	"github.com/toolbatch/toolbatch/tools/internal/workspace"
)

// maxPaths bounds the paths of one call.
const maxPaths = 10_000

var errRedirected = errors.New("a link on the way changed after the call was approved; make the call again")

// oneFile declares a read or a write of a file.
func oneFile(kind batch.Kind, name string) (batch.Access, error) {
	// Resolving would drop the slash, and Write would make a file of the folder.
	if _, last := filepath.Split(name); name != "" && last == "" || last == "." {
		return batch.Access{}, fileError(name, regular.ErrFolder)
	}
	if kind == batch.KindWrite {
		return batch.Access{Kind: kind, Writes: []string{name}}, nil
	}
	return batch.Access{Kind: kind, Reads: []string{name}}, nil
}

// confine returns a tool's declaration with its names checked and expanded. The
// slices are new, since the tool's own may be part of arguments that it changes.
func (s *Set) confine(access batch.Access) (batch.Access, error) {
	writes, count := len(access.Writes), len(access.Writes)+len(access.Reads)
	switch {
	case count == 0:
		return access, nil
	case count > maxPaths:
		return batch.Access{}, fmt.Errorf("the call names %d paths, over the limit of %d", count, maxPaths)
	case access.Kind == batch.KindDelegate || access.Kind == batch.KindControl:
		return batch.Access{}, fmt.Errorf("tools: a %s cannot declare paths", access.Kind)
	}
	names := access.Paths()
	for i, name := range names {
		expanded, err := workspace.Expand(name)
		if err != nil {
			return batch.Access{}, fileError(name, err)
		}
		names[i] = expanded
	}
	access.Writes, access.Reads = names[:writes:writes], names[writes:]
	own := access.Check
	// A call that can only fail must not prompt the user, or lock somebody else's files.
	access.Check = func(resolved batch.Access) error {
		for i, path := range resolved.Paths() {
			if err := s.space.Check(names[i], path, i < writes); err != nil {
				return fileError(names[i], err)
			}
		}
		if own != nil {
			return own(resolved)
		}
		return nil
	}
	return access, nil
}

// resolve returns where the paths lead now, in the order of access.Paths.
func (s *Set) resolve(ctx context.Context, access batch.Access) ([]workspace.Place, error) {
	var places []workspace.Place
	for i, name := range access.Paths() {
		place, err := s.space.Resolve(ctx, name, i < len(access.Writes))
		if errors.Is(err, preflight.ErrUnresolved) {
			return nil, shortened{err}
		} else if err != nil {
			return nil, fileError(name, err)
		}
		places = append(places, place)
	}
	return places, nil
}

// sameAccess reports whether an executor prepared a call as the set declares
// it, and for the places where its paths lead now.
func sameAccess(bound, declared batch.Access, places []workspace.Place) bool {
	locked := bound.Kind == batch.KindRead || bound.Kind == batch.KindWrite
	needsLock := declared.Kind == batch.KindRead || declared.Kind == batch.KindWrite && len(declared.Writes) > 0
	return (locked || !needsLock) && len(bound.Writes) == len(declared.Writes) &&
		slices.EqualFunc(bound.Paths(), places, func(name string, place workspace.Place) bool {
			// Windows respells a name once the file exists.
			return name == place.Path || runtime.GOOS == "windows" && strings.EqualFold(name, place.Path)
		})
}

// redirected returns the index of a path that has left the place which an
// executor approved for it, or -1 if there is none or the declarations differ.
func redirected(bound, declared batch.Access, places []workspace.Place) int {
	if bound.Kind != declared.Kind || len(bound.Writes) != len(declared.Writes) || len(bound.Reads) != len(declared.Reads) {
		return -1
	}
	for i, approved := range bound.Paths() {
		if _, ok := paths.BelowOS(approved, places[i].Path); !ok {
			return i
		}
	}
	return -1
}

// errMissing is how [fileError] reports a file that does not exist.
var errMissing = fmt.Errorf("%w", fs.ErrNotExist)

// suggest adds to the error for a missing file the names that may have been meant.
func (s *Set) suggest(ctx context.Context, missing workspace.Place, err error) error {
	misses := s.space.NearMisses(ctx, missing)
	if len(misses) == 0 {
		return err
	}
	var names []string
	for _, miss := range misses {
		names = append(names, quoted(miss.Name))
	}
	return fmt.Errorf("%w; did you mean %s? (%s)", err, strings.Join(names, " or "), misses[0].Cause)
}
