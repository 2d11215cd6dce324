package tools_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestGlobMatchesPathsFromTheSearchedFolder(t *testing.T) {
	tree := newSearchTree(t, map[string]string{
		"a.go": "", "b.md": "", "src/c.go": "", "src/d.ts": "", "src/deep/e.go": "", "src.go": "", "app/[id]/page.tsx": "",
	})
	const deeper = "[Subfolders have matches too. Start the pattern with **/ to list them.]"
	for _, c := range []struct {
		pattern, path string
		want          []string
	}{
		{"*.go", "", []string{"a.go", "src.go", deeper}},
		{"**/*.go", "", []string{"a.go", "src.go", "src/c.go", "src/deep/e.go"}},
		{"./src/*.{go,ts}", "", []string{"src/c.go", "src/d.ts"}},
		{"{src/deep,app}/**", "", []string{"app/[id]/page.tsx", "src/deep/e.go"}},
		{"?.[lm]d", "", []string{"b.md"}},
		{"*.go", "src", []string{"src/c.go", deeper}},
		{"*.go", filepath.Join(tree.dir, "src"), []string{"src/c.go", deeper}},
		{"app/[id]/*", "", []string{"app/[id]/page.tsx"}},
		{filepath.Join(tree.dir, "src/**/e.go"), "", []string{"src/deep/e.go"}},
		{"src/deep/../*.ts", "", []string{"src/d.ts"}},
		{"*.ts", "", []string{"[No files match. Start the pattern with **/ to look in subfolders too.]"}},
		{"*.md", "", []string{"b.md"}},
		{"*.rs", "", []string{"[No files match.]"}},
		{"./*.go", "", []string{"a.go", "src.go"}},
		{"/src/*.go", "", []string{"src/c.go"}},
		{"**/*.GO", "", []string{"[No files match.]"}},
	} {
		assert.Equal(t, c.want, tree.output("Glob", searchArgs{"pattern": c.pattern, "path": c.path}), c.pattern)
	}
	assert.ErrorContains(t, tree.run("Glob", searchArgs{"pattern": "../*.md", "path": "src"}).Err, `call again with path "." and the pattern "*.md"`)
}

func TestGlobShowsTheFirstFilesAndCountsTheRest(t *testing.T) {
	tree := newSearchTree(t, nil)
	var names []string
	for i := range 400 {
		names = append(names, fmt.Sprintf("%02d/%0196d", i/10, i))
		tree.write(names[i], "")
	}
	want := append(names[:163:163], "[The first 163 of 400 files are shown. Narrow pattern or path to see the rest.]")
	for range 10 {
		assert.Equal(t, want, tree.output("Glob", searchArgs{"pattern": "**"}))
	}
}

func TestGlobFindsANameHoweverItsAccentsAreStored(t *testing.T) {
	tree := newSearchTree(t, map[string]string{"a/caf\u00e9.md": "", "b/cafe\u0301.md": ""})
	for _, pattern := range []string{"*/caf\u00e9.md", "*/cafe\u0301*"} {
		assert.Len(t, tree.output("Glob", searchArgs{"pattern": pattern}), 2)
	}
}
