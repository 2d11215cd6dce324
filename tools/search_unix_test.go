//go:build unix

package tools_test

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/tools"
)

func TestSearchesFollowNoSymlinkButANamedOneInsideTheRoot(t *testing.T) {
	outside := newSearchTree(t, map[string]string{"secret.txt": "x"})
	tree := newSearchTree(t, map[string]string{"real/a.txt": "x"})
	for link, target := range map[string]string{
		"out": outside.dir, "out.txt": outside.dir + "/secret.txt", "in": "real", "in.txt": "real/a.txt", "real/loop": "..",
	} {
		require.NoError(t, os.Symlink(target, filepath.Join(tree.dir, link)))
	}
	tree.bothFind("", "real/a.txt")
	tree.bothFind("in", "real/a.txt")
	assert.ErrorContains(t, tree.run("Glob", searchArgs{"pattern": "out/*"}).Err, "outside")
	assert.ErrorContains(t, tree.run("Grep", searchArgs{"pattern": "x", "path": "real", "glob": "loop/*"}).Err, `call again with path "."`)
	assert.Equal(t, []string{"real/a.txt"}, tree.output("Grep", searchArgs{"pattern": "x", "glob": "!out/*"}))
	for _, path := range []string{"out", "out.txt"} {
		assert.ErrorContains(t, tree.run("Grep", searchArgs{"pattern": "x", "path": path}).Err, "outside")
	}
}

func TestAGlobMayStartWithALinkedFolder(t *testing.T) {
	tree := newSearchTree(t, map[string]string{".gitignore": "node_modules", "node_modules/.pnpm/lib@1/dist/a.js": "x"})
	require.NoError(t, os.Symlink(".pnpm/lib@1", filepath.Join(tree.dir, "node_modules/lib")))
	tree.bothMatch("node_modules/lib/**/*.js", "node_modules/.pnpm/lib@1/dist/a.js")
}

func TestNoLinkLeadsASearchToADeniedFile(t *testing.T) {
	dir := newSearchTree(t, map[string]string{"a.txt": "x", "secret/key.txt": "x", "secret/rules": "a.txt", ".git/info/keep": ""}).dir
	require.NoError(t, os.Symlink("secret", filepath.Join(dir, "soft")))
	require.NoError(t, os.Symlink("../../secret/rules", filepath.Join(dir, ".git/info/exclude")))
	require.NoError(t, os.Link(filepath.Join(dir, "secret/key.txt"), filepath.Join(dir, "hard.txt")))
	require.NoError(t, os.Link(filepath.Join(dir, "secret/rules"), filepath.Join(dir, ".gitignore")))
	tree := openSearchTreeWith(t, dir, &tools.Options{Deny: func(path string) bool { return filepath.Base(path) == "secret" }})
	tree.bothFind("", "a.txt")
	assert.Equal(t, []string{"[No files match.]"}, tree.output("Glob", searchArgs{"pattern": "soft/*"}))
	for _, path := range []string{"soft", "soft/key.txt", "hard.txt"} {
		assert.ErrorContains(t, tree.run("Grep", searchArgs{"pattern": "x", "path": path}).Err, "denied")
	}
}

func TestSearchesFollowTheRootsPathToANewFolder(t *testing.T) {
	outer := newSearchTree(t, map[string]string{"ws/old.txt": "x"})
	tree := openSearchTree(t, filepath.Join(outer.dir, "ws"))
	tree.bothFind("", "old.txt")
	require.NoError(t, os.Rename(tree.dir, tree.dir+".bak"))
	tree.write("new.txt", "x")
	tree.bothFind("", "new.txt")
}

func TestSearchesRefuseAFolderSwappedAfterPreparation(t *testing.T) {
	outside := newSearchTree(t, map[string]string{"x": "x"})
	for _, tool := range []string{"Glob", "Grep"} {
		tree := newSearchTree(t, map[string]string{"sub/x": "x"})
		sub := filepath.Join(tree.dir, "sub")
		exec, err := batch.New(func(ctx context.Context, call batch.Call) (batch.Output, error) {
			assert.NoError(t, os.RemoveAll(sub))
			assert.NoError(t, os.Symlink(outside.dir, sub))
			return tree.set.Dispatch(ctx, call)
		}, tree.set.Options())
		require.NoError(t, err)
		result := exec.Run(t.Context(), []batch.Call{tree.call(tool, searchArgs{"pattern": "x", "path": "sub"})})[0]
		assert.ErrorContains(t, result.Err, "outside")
	}
}

func TestSearchesNeverWaitForAPipe(t *testing.T) {
	tree := newSearchTree(t, map[string]string{"a.txt": "x"})
	require.NoError(t, syscall.Mkfifo(filepath.Join(tree.dir, "pipe.txt"), 0o644))
	tree.bothFind("", "a.txt")
	for _, tool := range []string{"Glob", "Grep"} {
		assert.ErrorContains(t, tree.run(tool, searchArgs{"pattern": "x", "path": "pipe.txt"}).Err, "it is a pipe")
	}
}

func TestSearchesReportWhatTheyMayNotRead(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root may read everything")
	}
	tree := newSearchTree(t, map[string]string{"a.txt": "x"})
	require.NoError(t, os.Mkdir(filepath.Join(tree.dir, "locked"), 0))
	tree.bothFind("", "a.txt", `[Could not read 1 path, starting with "locked/": permission denied.]`)
	assert.ErrorIs(t, tree.run("Grep", searchArgs{"pattern": "x", "path": "locked"}).Err, os.ErrPermission)
}

func TestOddNamesCannotForgeSearchOutput(t *testing.T) {
	tree := newSearchTree(t, map[string]string{
		"a\nb.go:1:x": "x", "esc\x1b[2J": "x", "[No files match.]": "x", `"q"`: "x", "c:2": "x", "-r é 世": "x", "rtl\u202e": "x",
	})
	assert.Equal(t, []string{`"\"q\""`, "-r é 世", `"[No files match.]"`, `"a\nb.go:1:x"`, "c:2", `"esc\x1b[2J"`, `"rtl\u202e"`},
		tree.output("Glob", searchArgs{"pattern": "*"}))
	assert.Equal(t, []string{`"a\nb.go:1:x":1:x`, `"c:2":1:x`},
		tree.output("Grep", searchArgs{"pattern": "x", "glob": "[ac]*", "output_mode": "content"}))
	if runtime.GOOS == "linux" { // others refuse such a name
		tree.write("caf\xe9", "y")
		assert.Equal(t, []string{`"caf\xe9"`}, tree.output("Grep", searchArgs{"pattern": "y"}))
	}
}
