package pathlock

import (
	"path"
	"strings"

	"github.com/toolbatch/toolbatch/internal/paths"
)

// A Claim asks for one path and everything below it.
type Claim struct {
	// Path is a slash-separated name. It is compared as text, never looked up on disk.
	//
	// All names live in one tree, and are read as [path.Clean] reads them after
	// a leading slash. So "a/b", "/a/b/", "a//./b" and "a/x/../b" are one name,
	// and "", "." and "/" are the top, which covers every name, "C:/ws" included.
	// Letter case matters, and a backslash is an ordinary character.
	Path string
	// Write asks for exclusive use. Otherwise the path is shared with other readers.
	Write bool
}

// Covers reports whether holding c allows all that o asks for: c's path is o's
// or above it, and c writes if o does.
func (c Claim) Covers(o Claim) bool {
	if o.Write && !c.Write {
		return false
	}
	_, ok := paths.Below(clean(c.Path), clean(o.Path))
	return ok
}

// Conflict reports whether two requests exclude each other: a path of one is
// at or below a path of the other, and at least one of those two claims writes.
// It is the rule of [PathMutex], for other Lockers to use, and takes time in
// proportion to the total length of the paths.
func Conflict(a, b []Claim) bool {
	var (
		t             table
		first, second request
	)
	t.add(&first, a)
	t.add(&second, b)
	return second.blocked > 0
}

// clean returns the one spelling of name: its elements joined by single
// slashes, with none at either end. The top of the tree is "".
func clean(name string) string {
	name = strings.Trim(name, "/")
	if strings.HasPrefix(name, ".") || strings.Contains(name, "/.") || strings.Contains(name, "//") {
		return path.Clean("/" + name)[1:]
	}
	return name
}
