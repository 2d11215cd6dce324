package paths_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/toolbatch/toolbatch/internal/paths"
)

func TestBelowComparesWholeElements(t *testing.T) {
	for _, c := range []struct{ dir, name, rest string }{
		{"/a", "/a", "."}, {"/a", "/a/b/c", "b/c"}, {"/", "/", "."}, {"/", "/a", "a"}, {"c:/", "c:/a", "a"},
		{"//host/share", "//host/share/", "."}, {"a", "a/b", "b"}, {"", "", "."}, {"", "a/b", "a/b"}, {".", "..a", "..a"},
		{"/a", "/ab", ""}, {"/a/b", "/a", ""}, {"/a", "/", ""}, {"/", "a", ""}, {"/", "", ""}, {"a", "", ""},
		{".", "../a", ""}, {".", "..", ""}, {".", "/a", ""},
	} {
		rest, ok := paths.Below(c.dir, c.name)
		assert.Equal(t, c.rest, rest, c)
		assert.Equal(t, c.rest != "", ok, c)

		rest, ok = paths.BelowOS(filepath.FromSlash(c.dir), filepath.FromSlash(c.name))
		assert.Equal(t, filepath.FromSlash(c.rest), rest, c)
		assert.Equal(t, c.rest != "", ok, c)
	}
}
