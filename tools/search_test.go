package tools_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/tools"
)

type searchArgs map[string]any

// A searchTree is a folder, and an executor for the tools in it.
type searchTree struct {
	testing.TB
	dir  string
	set  *tools.Set
	exec *batch.Executor
}

func openSearchTree(t testing.TB, dir string) searchTree { return openSearchTreeWith(t, dir, nil) }

func openSearchTreeWith(t testing.TB, dir string, opts *tools.Options) searchTree {
	set, err := tools.Open(dir, opts)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, set.Close()) })
	exec, err := batch.New(set.Dispatch, set.Options())
	require.NoError(t, err)
	return searchTree{t, set.Options().Root, set, exec}
}

func newSearchTree(t testing.TB, files map[string]string) searchTree {
	tree := openSearchTree(t, t.TempDir())
	for name, content := range files {
		tree.write(name, content)
	}
	return tree
}

func (t searchTree) write(name, content string) {
	path := filepath.Join(t.dir, name)
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o644))
}

func (t searchTree) call(tool string, args searchArgs) batch.Call {
	encoded, err := json.Marshal(args)
	require.NoError(t, err)
	return batch.Call{Name: tool, Args: encoded}
}

func (t searchTree) run(tool string, args searchArgs) batch.Result {
	return t.exec.Run(t.Context(), []batch.Call{t.call(tool, args)})[0]
}

// output returns the lines of a call that must succeed.
func (t searchTree) output(tool string, args searchArgs) []string {
	t.Helper()
	result := t.run(tool, args)
	require.NoError(t, result.Err)
	return strings.Split(strings.TrimSuffix(result.Output.Text, "\n"), "\n")
}

// bothFind checks the files that Glob and Grep see under path. Each file must hold an x.
func (t searchTree) bothFind(path string, want ...string) {
	t.Helper()
	assert.Equal(t, want, t.output("Glob", searchArgs{"pattern": "**/*.*", "path": path}))
	assert.Equal(t, want, t.output("Grep", searchArgs{"pattern": "x", "path": path}))
}

func TestSearchesSeeDotFilesButNotDotGit(t *testing.T) {
	tree := newSearchTree(t, map[string]string{".env": "x", ".github/a.yml": "x", ".git/a.b": "x", "sub/.git": "x", "sub/a.b": "x"})
	tree.bothFind("", ".env", ".github/a.yml", "sub/a.b")
}

func TestSearchesFollowIgnoreFiles(t *testing.T) {
	tree := newSearchTree(t, map[string]string{
		".git/info/exclude": "*.mine\n*.shared\n",
		".gitignore":        "\ufeff.gitignore\r\n*.log\r\n!a.shared\r\n/top.txt\r\nbuild/\r\ndist/\r\n",
		"src/.gitignore":    "!keep.log\n/gen\n",
		"a.mine":            "x", "a.shared": "x", "a.log": "x", "top.txt": "x",
		"src/top.txt": "x", "src/gen/a.go": "x", "src/lib/gen/a.go": "x",
		"src/lib/keep.log": "x", "src/lib/a.log": "x", "src/lib/a.mine": "x",
		"build/.gitignore": ".gitignore\n!a.o\n*.tmp\n", "build/a.o": "x", "build/a.tmp": "x", "build/dist/a.js": "x",
		"repo/.git/info/exclude": "b.log", "repo/a.log": "x", "repo/b.log": "x",
		".git/modules/m/info/exclude": "b.log", "module/.git": "gitdir: ../.git/modules/m\n", "module/a.log": "x", "module/b.log": "x",
		".git/worktrees/w/commondir": "../..\n", "work/a.log": "x", "work/a.mine": "x",
	})
	tree.write("work/.git", "gitdir: "+filepath.Join(tree.dir, ".git/worktrees/w")+"\n")

	tree.bothFind(".", "a.shared", "module/a.log", "repo/a.log", "src/lib/gen/a.go", "src/lib/keep.log", "src/top.txt", "work/a.log")
	tree.bothFind("src/lib", "src/lib/gen/a.go", "src/lib/keep.log")
	tree.bothFind("build", "build/a.o", "build/dist/a.js")
	tree.bothFind("build/dist", "build/dist/a.js")
	assert.Equal(t, []string{"a.log"}, tree.output("Grep", searchArgs{"pattern": "x", "path": "a.log"}))
	assert.Equal(t, []string{"[No files match.]", "[Ignore files excluded 1 path. Give an ignored folder as path to search it.]"},
		tree.output("Glob", searchArgs{"pattern": "b*/*.o"}))
}

func TestSearchesReadNoIgnoreFileAboveTheRoot(t *testing.T) {
	outer := newSearchTree(t, map[string]string{".gitignore": "*.txt", "inner/a.txt": "x"})
	openSearchTree(t, filepath.Join(outer.dir, "inner")).bothFind("", "a.txt")
}

func TestSearchesRefusePathsAndPatternsThatLeaveTheRoot(t *testing.T) {
	outer := newSearchTree(t, map[string]string{"secret.txt": "x", "inner/sub/a.txt": "x"})
	tree := openSearchTree(t, filepath.Join(outer.dir, "inner"))
	for _, path := range []string{"..", "sub/../..", outer.dir} {
		pattern := filepath.ToSlash(path) + "/*.txt"
		for _, result := range []batch.Result{
			tree.run("Glob", searchArgs{"pattern": "*", "path": path}),
			tree.run("Glob", searchArgs{"pattern": pattern}),
			tree.run("Grep", searchArgs{"pattern": "x", "path": path}),
			tree.run("Grep", searchArgs{"pattern": "x", "glob": pattern}),
		} {
			assert.ErrorContains(t, result.Err, "outside the working folder", "%s", result.Call.Args)
		}
	}
	assert.ErrorContains(t, tree.run("Glob", searchArgs{"pattern": "*/../../*.txt"}).Err, `".." can only come before`)
	assert.Equal(t, []string{"sub/a.txt"}, tree.output("Glob", searchArgs{"pattern": "{..,sub}/*.txt"}))
}

func TestSearchesInABatchGiveWhatAPlainLoopGives(t *testing.T) {
	files := map[string]string{}
	for i := range 200 {
		files[fmt.Sprintf("d%d/f%d.txt", i%9, i)] = fmt.Sprintf("line\nvalue %d\n", i)
	}
	synctest.Test(t, func(t *testing.T) {
		loop, batched := newSearchTree(t, files), newSearchTree(t, files)
		searches := []batch.Call{
			loop.call("Grep", searchArgs{"pattern": "value 1", "output_mode": "content", "-C": 1}),
			loop.call("Grep", searchArgs{"pattern": "value", "path": "d1", "output_mode": "count"}),
			loop.call("Grep", searchArgs{"pattern": "VALUE", "-i": true, "head_limit": 30}),
			loop.call("Glob", searchArgs{"pattern": "**/f1*"}),
			loop.call("Glob", searchArgs{"pattern": "*", "path": "d1"}),
		}
		calls := append(searches, loop.call("Write", searchArgs{"file_path": ".gitignore", "content": "f1*0.txt"}))
		calls = append(calls, searches...)

		opts := batched.set.Options()
		opts.Policy = batch.Paths
		exec, err := batch.New(batched.set.Dispatch, opts)
		require.NoError(t, err)
		results := exec.Run(t.Context(), calls)
		for i, call := range calls {
			want, err := loop.set.Dispatch(t.Context(), call)
			require.NoError(t, err)
			assert.Equal(t, want, results[i].Output)
		}
		assert.NotEqual(t, results[1].Output, results[len(searches)+2].Output)
	})
}

func TestSearchesEndWithTheirContext(t *testing.T) {
	tree := newSearchTree(t, map[string]string{"a": "x"})
	for _, tool := range []string{"Glob", "Grep"} {
		ctx, cancel := context.WithCancel(t.Context())
		exec, err := batch.New(func(ctx context.Context, call batch.Call) (batch.Output, error) {
			cancel()
			return tree.set.Dispatch(ctx, call)
		}, tree.set.Options())
		require.NoError(t, err)
		assert.ErrorIs(t, exec.Run(ctx, []batch.Call{tree.call(tool, searchArgs{"pattern": "x"})})[0].Err, context.Canceled)
	}
}

func TestSearchErrorsSayWhatToDo(t *testing.T) {
	tree := newSearchTree(t, map[string]string{"a.txt": "x", "a.bin": "x\x00"})
	for _, c := range []struct {
		tool string
		args searchArgs
		want string
	}{
		{"Glob", searchArgs{}, "pattern"},
		{"Glob", searchArgs{"pattern": "*.{go"}, "not closed"},
		{"Glob", searchArgs{"pattern": "src/"}, "end it in /* or /**"},
		{"Glob", searchArgs{"pattern": "*", "path": "a.txt"}, "path must be a folder"},
		{"Glob", searchArgs{"pattern": "*", "path": "gone"}, `"gone": file does not exist`},
		{"Grep", searchArgs{"pattern": nil}, "pattern"},
		{"Grep", searchArgs{"pattern": "f("}, "put a backslash before it"},
		{"Grep", searchArgs{"pattern": "a(?!b)"}, "no lookaround"},
		{"Grep", searchArgs{"pattern": "(?<=a)b"}, "no lookaround"},
		{"Grep", searchArgs{"pattern": `(a)\1`}, "no backreferences"},
		{"Grep", searchArgs{"pattern": `a{2000}`}, "no count above 1000"},
		{"Grep", searchArgs{"pattern": `a\nb`}, "set multiline"},
		{"Grep", searchArgs{"pattern": strings.Repeat("a", 40000)}, "split it"},
		{"Grep", searchArgs{"pattern": "x", "glob": "[a"}, "not closed"},
		{"Grep", searchArgs{"pattern": "x", "output_mode": "lines"}, "files_with_matches"},
		{"Grep", searchArgs{"pattern": "x", "type": "src/*.go"}, "give a pattern as glob"},
		{"Grep", searchArgs{"pattern": strings.Repeat(`\w`, 501)}, "use a count"},
		{"Grep", searchArgs{"pattern": "x", "output_mode": "content", "-C": 100, "offset": 1000}, "offset can be 995 at most"},
		{"Grep", searchArgs{"pattern": "x", "-A": -1}, "-A"},
		{"Grep", searchArgs{"pattern": "x", "path": "a.bin"}, "binary file"},
		{"Grep", searchArgs{"pattern": "x", "path": "gone/a"}, "does not exist"},
	} {
		assert.ErrorContains(t, tree.run(c.tool, c.args).Err, c.want)
	}
}

func TestABadSearchPatternIsRejectedBeforePermissionIsAsked(t *testing.T) {
	tree := newSearchTree(t, nil)
	opts := tree.set.Options()
	opts.Before = func(_ context.Context, call *batch.Call) error {
		t.Errorf("asked about %s", call.Name)
		return nil
	}
	exec, err := batch.New(tree.set.Dispatch, opts)
	require.NoError(t, err)
	bad := searchArgs{"pattern": "[a"}
	for _, result := range exec.Run(t.Context(), []batch.Call{tree.call("Glob", bad), tree.call("Grep", bad)}) {
		assert.Error(t, result.Err)
	}
}
