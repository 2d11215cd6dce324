package batchtest

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// A tree is the state of a folder, by slash-separated name.
type tree map[string]file

type file struct {
	content
	modified time.Time
}

// content is what two runs must agree on. It is zero for a missing file.
type content struct {
	exists bool
	mode   fs.FileMode
	digest [sha256.Size]byte
}

// longAgo dates a fresh copy, so that even a write of the same bytes shows.
var longAgo = time.Date(2001, 1, 1, 0, 0, 0, 0, time.UTC)

// copyFixture replaces root with a copy of fixture.
func copyFixture(root string, fixture fs.FS) error {
	if err := os.RemoveAll(root); err != nil {
		return err
	}
	if err := os.CopyFS(root, fixture); err != nil {
		return err
	}
	return fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		full := filepath.Join(root, name)
		if entry.Type() != fs.ModeSymlink {
			return os.Chtimes(full, longAgo, longAgo)
		}
		target, err := os.Readlink(full)
		if err == nil && (filepath.IsAbs(target) || !filepath.IsLocal(filepath.Join(filepath.Dir(name), target))) {
			return fmt.Errorf("the symlink %q leads out of the fixture, where a tool would change real files", name)
		}
		return err
	})
}

func readTree(root string, ignore func(name string) bool) (tree, error) {
	files := make(tree)
	return files, fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		// Git rewrites its index when it only reads.
		if err != nil || name == ".git/index" || ignore != nil && ignore(name) {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		f := file{content: content{exists: true, mode: info.Mode()}}
		var data []byte
		switch full := filepath.Join(root, name); info.Mode().Type() {
		case 0:
			f.modified = info.ModTime()
			data, err = os.ReadFile(full)
		case fs.ModeSymlink:
			var target string
			target, err = os.Readlink(full)
			data = []byte(target)
		}
		f.digest = sha256.Sum256(data)
		files[name] = f
		return err
	})
}

// differences returns the sorted names for which same is false.
func differences(a, b tree, same func(a, b file) bool) []string {
	all := maps.Clone(a)
	maps.Copy(all, b)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool { return same(a[name], b[name]) })
}

func sameContent(a, b file) bool { return a.content == b.content }

func untouched(a, b file) bool { return sameContent(a, b) && a.modified.Equal(b.modified) }
