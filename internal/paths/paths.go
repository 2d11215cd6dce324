// Package paths tells whether one path lies in another. It compares text, and
// never looks at the disk.
package paths

import (
	"path/filepath"
	"runtime"
	"strings"
)

// Below reports whether name is dir or lies in it, and returns name relative to
// dir, which is "." for dir itself. Both are clean and slash-separated, as lock
// keys are. A dir of "" or "." holds every relative name that does not climb.
func Below(dir, name string) (rest string, ok bool) {
	return below(dir, name, "/", func(a, b string) bool { return a == b })
}

// BelowOS is [Below] for clean paths of this system. On Windows it ignores
// letter case, as [filepath.Rel] does.
func BelowOS(dir, name string) (rest string, ok bool) {
	return below(dir, name, string(filepath.Separator), func(a, b string) bool {
		return a == b || runtime.GOOS == "windows" && strings.EqualFold(a, b)
	})
}

func below(dir, name, separator string, same func(a, b string) bool) (rest string, ok bool) {
	if same(dir, name) {
		return ".", true
	}
	if dir == "" || dir == "." {
		first, _, _ := strings.Cut(name, separator)
		if first == "" || first == ".." {
			return "", false
		}
		return name, true
	}
	// Of clean names only the top of a volume ends in a separator.
	dir = strings.TrimSuffix(dir, separator)
	if len(name) <= len(dir) || !same(dir, name[:len(dir)]) || name[len(dir)] != separator[0] {
		return "", false
	}
	if rest := name[len(dir)+1:]; rest != "" {
		return rest, true
	}
	return ".", true
}
