package tools_test

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/tools"
)

// reopened returns the workspace with a new set, whose options can name its folders.
func (w workspace) reopened(opts *tools.Options) *workspace {
	var err error
	w.set, err = tools.Open(w.dir, opts)
	require.NoError(w, err)
	w.Cleanup(func() { require.NoError(w, w.set.Close()) })
	return w.agent(func(*batch.Options) {})
}

func TestFurtherRootsAreUsedAndConfined(t *testing.T) {
	w := newWorkspace(t, tree{"f": "mine", "vendor/f": "old", "../more/f": "old", "../cache/f": "old", "../cache/tmp/f": "old", "../more2/f": "old"}, nil)
	w = w.reopened(&tools.Options{
		Roots:         []string{w.path("../more"), w.path("../cache/tmp")},
		ReadOnlyRoots: []string{w.path("../cache"), w.path("vendor")},
	})
	for _, name := range []string{"../more/f", w.path("../cache/tmp/f")} {
		for _, call := range eachOf(name) {
			w.succeeds(call)
		}
	}
	for _, name := range []string{"../cache/f", "vendor/f"} {
		w.succeeds(readOf(name))
		for _, call := range append(eachOf(name)[1:], writeOf(name+"2", "")) {
			w.fails(call, "can only be read")
		}
	}
	for _, call := range eachOf(w.path("../more") + "/../more2/f") {
		w.fails(call, "outside the working folder and the other folders")
	}
	assert.Contains(t, w.set.Definitions()[0].Description, "more")
	w.dir = w.path("..")
	assert.Subset(t, w.files(), tree{
		"root/f": "mine", "root/vendor/f": "old", "more/f": "new", "cache/f": "old", "cache/tmp/f": "new", "more2/f": "old",
	})
}

func TestAFurtherRootMustBeAnAbsoluteFolder(t *testing.T) {
	w := newWorkspace(t, tree{"f": ""}, nil)
	for _, root := range []string{"", ".", w.path("f"), w.path("missing")} {
		_, err := tools.Open(w.dir, &tools.Options{Roots: []string{root}})
		assert.Error(t, err, root)
	}
}

func TestAFurtherRootIsLockedAgainstItsOwner(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		owner, release := newWorkspace(t, tree{"f": "old"}, nil), make(chan struct{})
		guest := newWorkspace(t, nil, &tools.Options{ReadOnlyRoots: []string{owner.dir}})
		go owner.interrupted(func() { <-release }).do(editOf("f", "old", "new"))
		synctest.Wait()
		go func() {
			synctest.Wait()
			close(release)
		}()
		assert.Equal(t, "     1\tnew\n", guest.succeeds(readOf(owner.path("f"))))
	})
}

func TestAHostsToolWorksInAndAcrossRoots(t *testing.T) {
	w := newWorkspace(t, tree{"a": "mine", "../more/a": "theirs"}, nil)
	w = w.reopened(&tools.Options{Roots: []string{w.path("../more")}})
	across := copyTool
	across.Name = "Across"
	across.Run = func(_ context.Context, _ copyArgs, files tools.Files) (batch.Output, error) {
		root, name := files.Locate(files.Reads[0])
		data, err := root.ReadFile(name)
		if err != nil {
			return batch.Output{}, err
		}
		root, name = files.Locate(files.Writes[0])
		return batch.Output{}, root.WriteFile(name, data, 0o644)
	}
	require.NoError(t, tools.Add(w.set, copyTool))
	require.NoError(t, tools.Add(w.set, across))
	w.succeeds(callOf("Copy", "from", "../more/a", "to", "../more/b"))
	assert.Equal(t, "theirs", w.get("../more/b"))
	assert.Error(t, w.do(callOf("Copy", "from", "../more/a", "to", "b")).Err, "it must not take the working folder's file of that name")
	w.succeeds(callOf("Across", "from", "../more/a", "to", "c"))
	assert.Equal(t, tree{"a": "mine", "c": "theirs"}, w.files())
}

func TestARootFollowsItsPathAndNotARename(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("an open folder cannot be renamed")
	}
	w := newWorkspace(t, tree{"f": "old"}, nil)
	w.succeeds(readOf("f"))
	backup := w.dir + ".bak"
	require.NoError(t, os.Rename(w.dir, backup))
	w.fails(writeOf("g", "new"), "has been moved")
	require.NoError(t, os.CopyFS(w.dir, os.DirFS(backup)))
	w.succeeds(editOf("f", "old", "new"))
	w.succeeds(writeOf("g", "new"))
	assert.Equal(t, tree{"f": "new", "g": "new"}, w.files())

	elsewhere := t.TempDir()
	require.NoError(t, os.RemoveAll(w.dir))
	require.NoError(t, os.Symlink(elsewhere, w.dir))
	w.fails(writeOf("h", "new"), "replaced by a link")
	assert.NoFileExists(t, filepath.Join(elsewhere, "h"))
	w.dir = backup
	assert.Equal(t, tree{"f": "old"}, w.files())
}

func TestATildeIsTheHomeFolder(t *testing.T) {
	w := newWorkspace(t, nil, nil)
	setHome := func(dir string) {
		t.Setenv("HOME", dir)
		t.Setenv("USERPROFILE", dir)
	}
	setHome(t.TempDir())
	for _, name := range []string{"~/bin/x", "~", "$HOME/x", "${HOME}/x"} {
		w.fails(writeOf(name, "x"), "outside the working folder")
	}
	w.fails(writeOf("~bob/x", "x"), "home folder")
	assert.Empty(t, w.files())
	setHome(w.path("home"))
	for _, name := range []string{"~/bin/x", "~$draft.doc", "./~/x"} {
		w.succeeds(writeOf(name, "x"))
	}
	assert.Equal(t, tree{"home/": "", "home/bin/": "", "home/bin/x": "x", "~$draft.doc": "x", "~/": "", "~/x": "x"}, w.files())
}
