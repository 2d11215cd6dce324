package workspace

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/toolbatch/toolbatch/preflight"
)

// HasDeny reports whether any path can be denied.
func (w *Workspace) HasDeny() bool { return w.deny != nil }

// DeniesEntry is for a walk: it reports whether the host denies a name that was
// listed in a folder which is allowed. Before a file is read, see [Workspace.DeniesLinked].
func (w *Workspace) DeniesEntry(path string) bool { return w.deny != nil && w.deny(path) }

// Denies reports whether the host denies a resolved path under any of its names,
// or a folder between it and its root.
func (w *Workspace) Denies(path string) bool {
	if w.deny == nil {
		return false
	}
	r, relative, _ := w.find(path)
	if r == nil {
		return w.deny(path)
	}
	// Where volumes fold case, a new file called .ENV would be opened as .env.
	folds := runtime.GOOS == "darwin" || runtime.GOOS == "windows"
	return w.deniesBelow(r.path, relative) || folds && w.deniesBelow(r.path, strings.ToLower(relative)) || w.DeniesLinked(path)
}

// deniesAsSpelled covers a denied name that is itself a symlink, as .env often is.
func (w *Workspace) deniesAsSpelled(name, resolved string) bool {
	if !filepath.IsAbs(name) {
		name = filepath.Join(w.Dir(), name)
	}
	if name = filepath.Clean(name); name == resolved {
		return false
	}
	r, relative, _ := w.find(name)
	return r != nil && w.deniesBelow(r.path, relative)
}

func (w *Workspace) deniesBelow(dir, relative string) bool {
	if relative == "." {
		return false
	}
	for element := range strings.SplitSeq(relative, string(filepath.Separator)) {
		given, stored := filepath.Join(dir, element), filepath.Join(dir, storedName(dir, element))
		if w.deny(given) || stored != given && w.deny(stored) {
			return true
		}
		dir = stored
	}
	return false
}

// Stored returns a resolved path in the spelling that its folders list, which is
// the one that the host knows. A walk must start from it.
func (w *Workspace) Stored(path string) string {
	r, relative, _ := w.find(path)
	if r == nil {
		return path
	}
	dir := r.path
	for element := range strings.SplitSeq(relative, string(filepath.Separator)) {
		dir = filepath.Join(dir, storedName(dir, element))
	}
	return dir
}

// storedName returns name as dir lists it. They differ only on a volume that
// folds case or Unicode forms, which shows in another spelling reaching the same file.
func storedName(dir, name string) string {
	path, folds := filepath.Join(dir, name), false
	for _, other := range []string{strings.ToUpper(name), strings.ToLower(name), norm.NFC.String(name), norm.NFD.String(name)} {
		folds = folds || other != name && sameFile(filepath.Join(dir, other), path)
	}
	if !folds {
		return name
	}
	entries, _ := os.ReadDir(dir)
	key := preflight.Key(name)
	for _, entry := range entries {
		if preflight.Key(entry.Name()) == key && sameFile(filepath.Join(dir, entry.Name()), path) {
			return entry.Name()
		}
	}
	return name
}
