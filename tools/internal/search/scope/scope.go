// Package scope reads the globs and file types that models send, and turns them
// into the patterns of a search, which start at the searched folder.
package scope

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/toolbatch/toolbatch/internal/paths"
	"github.com/toolbatch/toolbatch/tools/internal/search/glob"
	"github.com/toolbatch/toolbatch/tools/internal/workspace"
)

// Path returns the path that a search declares. If the model gave none, that is
// the root in which the glob starts.
func Path(space *workspace.Workspace, path, pattern string) string {
	if path != "" {
		return path
	}
	start := filepath.Clean(expandHome(pattern))
	if !filepath.IsAbs(start) {
		start = filepath.Join(space.Dir(), start)
	}
	holdsStart := func(root string) bool {
		_, ok := paths.BelowOS(root, start)
		return ok
	}
	others, _ := space.Others()
	if i := slices.IndexFunc(others, holdsStart); i >= 0 && !holdsStart(space.Dir()) {
		return others[i]
	}
	return "."
}

// expandHome leaves alone a glob that would be no valid path.
func expandHome(pattern string) string {
	if expanded, err := workspace.Expand(pattern); err == nil {
		return expanded
	}
	return pattern
}

// A Scope is where one call searches.
type Scope struct {
	space  *workspace.Workspace
	folder workspace.Place
	origin string // the absolute path from which ".." in a glob climbs
}

// New returns the scope of a call with the argument path, for which [Path] led to folder.
func New(space *workspace.Workspace, path string, folder workspace.Place) Scope {
	if path == "" {
		return Scope{space, folder, space.Dir()}
	}
	return Scope{space, folder, folder.Path}
}

// readings returns the globs, starting at the searched folder, that pattern stands for.
func (s Scope) readings(ctx context.Context, pattern string) ([]string, error) {
	pattern = filepath.ToSlash(expandHome(pattern))
	rooted := filepath.IsAbs(pattern) || strings.HasPrefix(pattern, "/")
	var readings []string
	if rooted {
		// A leading slash anchors a glob, as in .gitignore, or begins an absolute path.
		readings = []string{pattern}
	}
	// The name of the folder itself is no pattern, whatever it holds.
	if rest, ok := strings.CutPrefix(pattern, strings.TrimSuffix(filepath.ToSlash(s.folder.Path), "/")+"/"); ok && !climbs(rest) {
		linked, err := s.throughLinks(ctx, rest)
		return append(readings, linked...), err
	}
	if !rooted && !climbs(pattern) {
		return s.throughLinks(ctx, pattern)
	}
	resolved, err := s.resolve(ctx, s.origin, pattern)
	switch {
	case err == nil:
		return append(readings, resolved), nil
	case climbs(pattern) || s.onlyAbsolute(ctx, pattern):
		return nil, err
	}
	return s.throughLinks(ctx, strings.TrimLeft(pattern, "/"))
}

func climbs(pattern string) bool { return slices.Contains(strings.Split(pattern, "/"), "..") }

// throughLinks returns a relative pattern, and also where it leads if its first
// folders are symlinks, which a search does not follow. Packages in node_modules often are.
// A link that leaves the searched folder is an error, since "no match" would be untrue.
func (s Scope) throughLinks(ctx context.Context, pattern string) ([]string, error) {
	if base, _ := doublestar.SplitPattern(pattern); base == "." {
		return []string{pattern}, nil
	}
	switch resolved, err := s.resolve(ctx, s.folder.Path, pattern); {
	case errors.Is(err, errLeadsOut) || errors.Is(err, workspace.ErrOutside):
		return []string{pattern}, err
	case err == nil && resolved != pattern:
		return []string{pattern, resolved}, nil
	}
	return []string{pattern}, nil
}

var errLeadsOut = errors.New("it leads out of path")

// resolve follows the folders before the first wildcard from dir, and returns the
// pattern as it is from the searched folder.
func (s Scope) resolve(ctx context.Context, dir, pattern string) (string, error) {
	base, rest := doublestar.SplitPattern(pattern)
	if climbs(rest) {
		return "", errors.New(`".." can only come before the wildcards; set path to the folder to search`)
	}
	if !filepath.IsAbs(base) && !strings.HasPrefix(base, "/") {
		base = dir + "/" + base // Join would drop a ".." that follows a symlink
	}
	place, err := s.space.Resolve(ctx, base, false)
	if err != nil {
		return "", err
	}
	inside, ok := paths.BelowOS(s.folder.Path, place.Path)
	if !ok {
		return "", fmt.Errorf("%w; call again with path %q and the pattern %q", errLeadsOut, filepath.ToSlash(s.space.Shown(place)), rest)
	}
	return glob.Escape(filepath.ToSlash(inside)) + "/" + rest, nil
}

// onlyAbsolute reports whether the first name of a pattern with a leading slash
// is at the top of the file system, and not in the searched folder.
func (s Scope) onlyAbsolute(ctx context.Context, pattern string) bool {
	if filepath.VolumeName(pattern) != "" {
		return true
	}
	first, _, _ := strings.Cut(strings.TrimLeft(pattern, "/"), "/")
	if _, err := os.Lstat("/" + first); err != nil {
		return false
	}
	place, err := s.space.Resolve(ctx, filepath.Join(s.folder.Path, cmp.Or(first, ".")), false)
	if err == nil {
		_, err = place.Root.Lstat(place.Name)
	}
	return err != nil
}

func argumentError(argument, value string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s %.200q: %w", argument, value, err)
}
