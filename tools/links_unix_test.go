//go:build unix

package tools_test

import (
	"io/fs"
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/tools"
)

func (w *workspace) symlink(target, name string) {
	assert.NoError(w, os.RemoveAll(w.path(name)))
	assert.NoError(w, os.Symlink(target, w.path(name)))
}

func (w *workspace) stat(name string) fs.FileInfo {
	info, err := os.Lstat(w.path(name))
	require.NoError(w, err)
	return info
}

func TestWritesKeepTheModeAndTheOwner(t *testing.T) {
	for _, mode := range []fs.FileMode{0o600, 0o777, 0o750 | fs.ModeSetuid} {
		w := newWorkspace(t, tree{"f": "old"}, nil)
		owner := os.Getuid()
		if owner == 0 {
			owner = 1234
		}
		require.NoError(t, os.Chown(w.path("f"), owner, -1))
		require.NoError(t, os.Chmod(w.path("f"), mode))
		for _, call := range eachOf("f") {
			w.succeeds(call)
			assert.Equal(t, mode, w.stat("f").Mode())
			assert.EqualValues(t, owner, w.stat("f").Sys().(*syscall.Stat_t).Uid)
		}
	}
}

func TestWritesGoThroughSymlinks(t *testing.T) {
	w := newWorkspace(t, tree{"d/f": "old"}, blind)
	w.symlink("d/f", "relative")
	w.symlink(w.path("d/f"), "absolute")
	w.symlink("e/g", "dangling")
	w.succeeds(editOf("relative", "old", "edited"))
	w.succeeds(editOf("absolute", "edited", "again"))
	w.succeeds(writeOf("relative", "written"))
	w.succeeds(writeOf("dangling", "made"))
	assert.Equal(t, tree{"d/": "", "d/f": "written", "e/": "", "e/g": "made"}, w.files())
}

func TestWritesKeepHardLinks(t *testing.T) {
	w := newWorkspace(t, tree{"a": "old"}, nil)
	require.NoError(t, os.Link(w.path("a"), w.path("b")))
	w.succeeds(readOf("b"))
	w.succeeds(editOf("a", "old", "much longer"))
	assert.Equal(t, tree{"a": "much longer", "b": "much longer"}, w.files())
	w.succeeds(writeOf("b", "mud")) // the change under the other name was the agent's own
	assert.Equal(t, tree{"a": "mud", "b": "mud"}, w.files())
	w.put("a", "the user's")
	assert.ErrorIs(t, w.do(writeOf("b", "mine")).Err, tools.ErrChanged)
}

func TestNothingOutsideTheRootIsReadOrWritten(t *testing.T) {
	w := newWorkspace(t, tree{"../root2/f": "old", "d/x": ""}, nil)
	w.symlink("../root2", "folder")
	w.symlink(w.path("../root2/f"), "file")
	w.symlink("../root2/new", "dangling")
	for _, name := range []string{"../root2/f", w.path("../root2/f"), "d/../../root2/f", "folder/f", "folder/a/b", "folder/../f", "file", "dangling"} {
		for _, call := range eachOf(name) {
			assert.Empty(t, w.fails(call, "outside the working folder").Output)
			_, err := w.set.Dispatch(t.Context(), call)
			assert.ErrorContains(t, err, "outside the working folder")
		}
	}
	w.dir = w.path("../root2")
	assert.Equal(t, tree{"f": "old"}, w.files())
}

func TestALinkSwappedAfterPreparationIsNotFollowed(t *testing.T) {
	for _, swap := range []struct{ name, target, message string }{
		{"d", "../out", "outside"}, {"d/f", "../../out/f", "outside"},
		{"d", "other", "a link on the way changed"}, {"d/f", "../other/f", "a link on the way changed"},
	} {
		for _, call := range eachOf("d/f") {
			w := newWorkspace(t, tree{"d/f": "old", "other/f": "old", "../out/f": "old"}, nil)
			result := w.interrupted(func() { w.symlink(swap.target, swap.name) }).fails(call, swap.message)
			assert.Empty(t, result.Output)
			assert.Equal(t, "old old", w.get("other/f")+" "+w.get("../out/f"))
		}
	}
}

func TestALinkMadeByAnEarlierCallIsFollowed(t *testing.T) {
	w := newWorkspace(t, tree{"b": "old"}, &tools.Options{Bash: true, BlindWrites: true})
	results := w.exec.Run(t.Context(), []batch.Call{bashOf("ln -s b a"), writeOf("a", "new"), readOf("b")})
	assert.Equal(t, "     1\tnew\n", results[2].Text())
}

func TestPipesAndDevicesGetAnAnswerAtOnce(t *testing.T) {
	w := newWorkspace(t, nil, nil)
	require.NoError(t, syscall.Mkfifo(w.path("pipe"), 0o644))
	names := []string{"pipe"}
	if syscall.Mknod(w.path("device"), syscall.S_IFCHR|0o644, 0) == nil {
		names = append(names, "device")
	}
	for _, name := range names {
		for _, call := range eachOf(name) {
			w.fails(call, "a pipe, a socket or a device")
		}
	}
	for _, call := range eachOf("pipe/f") {
		w.fails(call, "one of its folders is a file")
	}
	_, err := tools.Open(w.path("pipe"), nil)
	assert.Error(t, err)
}

func TestPermissionsAreThoseOfAWriteInPlace(t *testing.T) {
	if os.Getuid() == 0 {
		t.Skip("root may write everything")
	}
	w := newWorkspace(t, tree{"readonly": "old", "d/f": "old"}, blind)
	require.NoError(t, os.Chmod(w.path("readonly"), 0o444))
	require.NoError(t, os.Chmod(w.path("d"), 0o555))
	defer func() { assert.NoError(t, os.Chmod(w.path("d"), 0o755)) }()
	assert.ErrorIs(t, w.do(writeOf("readonly", "new")).Err, fs.ErrPermission)
	w.succeeds(writeOf("d/f", "new"))
	assert.Equal(t, tree{"readonly": "old", "d/": "", "d/f": "new"}, w.files())
}
