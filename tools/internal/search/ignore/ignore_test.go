package ignore

import (
	"strings"
	"testing"

	"github.com/git-pkgs/gitignore"
	"github.com/stretchr/testify/assert"
)

// walkIgnores asks about each step of path, as a walk does.
func walkIgnores(rules *Rules, path string) bool {
	for at := 0; at < len(path); {
		name, _, isDir := strings.Cut(path[at:], "/")
		if rules.Ignores(path[:at], name, isDir) {
			return true
		}
		at += len(name) + 1
	}
	return false
}

func TestAnInnerFileOverridesAnOuterOne(t *testing.T) {
	var rules *Rules
	rules = rules.With(Parse("", "*.log\nbuild\n")).With(nil).With(Parse("a/", "!keep.log\n!/build\n/tmp\n"))
	assert.True(t, rules.Ignores("a/", "x.log", false))
	assert.False(t, rules.Ignores("a/", "keep.log", false))
	assert.False(t, rules.Ignores("a/", "build", true))
	assert.False(t, rules.Ignores("a/build/", "x", false))
	assert.True(t, rules.Ignores("a/", "tmp", false))
	assert.False(t, rules.Ignores("a/b/", "tmp", false))
}

func FuzzShortcutsAgreeWithThePlainMatcher(f *testing.F) {
	for _, path := range []string{"a/b.pyc", "doc/x/y", "#a", "a b ", "x/keep.o", "a/out/", "b/c/d.txt", "!x"} {
		f.Add("\ufeff*.py[cod]\r\n/doc/**\n\\#a\na b\\ \n*.o  \n!keep.*\nout/\n**/c/*.txt\n\\!x", path)
	}
	f.Fuzz(func(t *testing.T, content, path string) {
		if path == "" || path[0] == '/' || strings.Contains(path, "//") {
			return
		}
		plain := gitignore.New("")
		plain.AddPatterns([]byte(content), "")
		assert.Equal(t, plain.Match(path), walkIgnores((*Rules)(nil).With(Parse("", content)), path))
	})
}
