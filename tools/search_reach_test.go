package tools_test

import (
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/tools"
)

// bothMatch checks the files that a glob selects for Glob and Grep. Each file must hold an x.
func (t searchTree) bothMatch(glob string, want ...string) {
	t.Helper()
	assert.ElementsMatch(t, want, t.details("Glob", searchArgs{"pattern": glob}).Paths, glob)
	assert.ElementsMatch(t, want, t.details("Grep", searchArgs{"pattern": "x", "glob": glob}).Paths, glob)
}

func (t searchTree) details(tool string, args searchArgs) tools.Details {
	t.Helper()
	result := t.run(tool, args)
	require.NoError(t, result.Err)
	return result.Output.Value.(tools.Details)
}

func TestAGlobThatSpellsOutAnIgnoredPathFindsIt(t *testing.T) {
	tree := newSearchTree(t, map[string]string{
		".gitignore": "node_modules/\ndist\n.env\n*.log\nout/*\n", ".env": "x", "a.js": "x", "a.log": "x", ".git/hooks/pre": "x",
		"node_modules/lib/dist/b.js": "x", "node_modules/other/c.js": "x", "pkg/[id]/dist/d.js": "x", "pkg/e.log": "x",
		"out/deep/f.js": "x", ".venv/.gitignore": "*", ".venv/lib/g.py": "x",
		"kept/.gitignore": "/*\n!/src", "kept/src/h.c": "x", "kept/junk/i.c": "x",
	})
	tree.bothMatch("node_modules/lib/**/*.js", "node_modules/lib/dist/b.js")
	tree.bothMatch(filepath.Join(tree.dir, "node_modules/lib/**"), "node_modules/lib/dist/b.js")
	tree.bothMatch(".env", ".env")
	tree.bothMatch("**/{.env,e.log}", ".env", "pkg/e.log")
	tree.bothMatch("pkg/*/dist/*", "pkg/[id]/dist/d.js")
	tree.bothMatch("**/dist/*.js", "pkg/[id]/dist/d.js")
	tree.bothMatch("{node_modules/lib/**,**/*.js}", "a.js", "node_modules/lib/dist/b.js")
	tree.bothMatch("out/**/*.js", "out/deep/f.js")
	tree.bothMatch(".venv/**/*.py", ".venv/lib/g.py")
	tree.bothMatch(".git/hooks/*", ".git/hooks/pre")
	tree.bothMatch("kept/**/*.c", "kept/src/h.c")
	tree.bothMatch("**/*.{js,log,py}", "a.js")
	tree.bothFind("out", "out/deep/f.js")
	assert.Equal(t, []string{".venv/lib/g.py"}, tree.output("Grep", searchArgs{"pattern": "x", "path": ".venv"}))
}

func TestWhatIsDeniedOrTemporaryLeavesNoTraceInASearch(t *testing.T) {
	files := map[string]string{".gitignore": "*.key\n", "a.txt": "x", "sub/b.txt": "x"}
	without := newSearchTree(t, files)
	maps.Copy(files, map[string]string{
		"secret": "x", "sub/secret/c.txt": "x", "sub/secret.key": "x", "sub/secret.bin": "x\x00", "sub/secret.old": "é\xe9\r",
		"sub/.gitignore": "b.txt", "sub/.toolbatch-1.tmp": "x",
	})
	with := openSearchTreeWith(t, newSearchTree(t, files).dir, &tools.Options{Deny: func(path string) bool {
		return strings.HasPrefix(filepath.Base(path), "secret") || strings.HasSuffix(filepath.ToSlash(path), "sub/.gitignore")
	}})
	for _, path := range []string{"", "sub"} {
		for _, glob := range []string{"**", "*.key", "secret", "**/secret/*", "sub/secret/c.txt", "/sub/secret/*", "secret.*", "**/.toolbatch-1.tmp"} {
			args := searchArgs{"pattern": glob, "path": path}
			assert.Equal(t, without.output("Glob", args), with.output("Glob", args), args)
			for _, pattern := range []string{"x", "none", "é"} {
				args := searchArgs{"pattern": pattern, "glob": glob, "path": path, "output_mode": "count"}
				assert.Equal(t, without.output("Grep", args), with.output("Grep", args), args)
			}
		}
	}
	for _, path := range []string{"secret", "secret-missing", "sub/secret", "sub/../sub/secret/c.txt"} {
		assert.ErrorContains(t, with.run("Grep", searchArgs{"pattern": "x", "path": path}).Err, "denied")
	}
}

func TestSearchesNameTheFilesOfAnotherRootInFull(t *testing.T) {
	outer := newSearchTree(t, map[string]string{"main/a.go": "x", "lib/b.go": "x", "lib/c.go": "x", "lib/.gitignore": "c.go", "lib/key.go": "x"})
	lib := filepath.Join(outer.dir, "lib")
	tree := openSearchTreeWith(t, filepath.Join(outer.dir, "main"), &tools.Options{
		Roots: []string{lib}, Deny: func(path string) bool { return path == filepath.Join(lib, "key.go") },
	})
	want := filepath.ToSlash(lib) + "/b.go"
	tree.bothFind("", "a.go")
	tree.bothMatch(lib+"/**/*.go", want)
	tree.bothMatch("../lib/*.go", want)
	assert.Equal(t, []string{want + ":1:x"}, tree.content("x", searchArgs{"path": "../lib"}))
	assert.Equal(t, []string{want}, tree.output("Glob", searchArgs{"pattern": "*.go", "path": lib}))
	assert.ErrorContains(t, tree.run("Glob", searchArgs{"pattern": outer.dir + "/*/*.go"}).Err, "outside")
}

func TestDetailsGiveThePathsAndSayWhatIsMissing(t *testing.T) {
	tree := newSearchTree(t, map[string]string{"[a]": "x\nx", "b": "x", "sub/b": "y"})
	assert.Equal(t, tools.Details{Paths: []string{"[a]", "b"}}, tree.details("Grep", searchArgs{"pattern": "x", "output_mode": "content"}))
	assert.Equal(t, tools.Details{Paths: []string{}, Note: "[No matches in 3 files.]"}, tree.details("Grep", searchArgs{"pattern": "z"}))
	assert.Equal(t, tools.Details{Paths: []string{"b"}, Note: "[Subfolders have matches too. Start the pattern with **/ to list them.]"},
		tree.details("Glob", searchArgs{"pattern": "b"}))
	assert.Equal(t, tools.Details{Paths: []string{"[a]"}, Partial: true, Note: "[The first 1 of 2 files are shown. Raise head_limit to see the rest.]"},
		tree.details("Grep", searchArgs{"pattern": "x", "head_limit": 1}))

	wide := newSearchTree(t, map[string]string{"a": strings.Repeat("x", 9999)})
	assert.True(t, wide.details("Grep", searchArgs{"pattern": "x", "output_mode": "content"}).Partial)
}

func TestPagesAddUpToTheWholeResult(t *testing.T) {
	files := map[string]string{}
	var names, lines []string
	for i := range 500 {
		name, count := fmt.Sprintf("%02d/%0150d", i/20, i), 1+i%3
		if i == 77 {
			count = 700 // several pages
		}
		files[name], names = strings.Repeat("x\n", count), append(names, name)
		for n := range count {
			lines = append(lines, fmt.Sprintf("%s:%d:x", name, n+1))
		}
	}
	tree := newSearchTree(t, files)
	for _, c := range []struct {
		tool string
		args searchArgs
		want []string
	}{
		{"Glob", searchArgs{"pattern": "**"}, names},
		{"Grep", searchArgs{"pattern": "x"}, names},
		{"Grep", searchArgs{"pattern": "x", "output_mode": "content"}, lines},
		{"Grep", searchArgs{"pattern": "x", "output_mode": "content", "-o": true, "multiline": true}, lines},
	} {
		var got []string
		for len(got) < len(c.want) {
			c.args["offset"] = len(got)
			page := tree.output(c.tool, c.args)
			require.Greater(t, len(page), 1)
			got = append(got, page[:len(page)-1]...) // without the note
		}
		assert.Equal(t, c.want, got, c.args)
	}
}
