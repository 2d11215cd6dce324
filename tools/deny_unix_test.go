//go:build unix

package tools_test

import (
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/preflight"
	"github.com/toolbatch/toolbatch/tools"
)

func denyEnvAndKeys(path string) bool {
	return filepath.Base(path) == ".env" || filepath.Base(path) == "keys"
}

func TestADeniedFileIsNotOpenedUnderAnyName(t *testing.T) {
	w := newWorkspace(t, tree{".env": "old", "keys/d/id": "old", "d/plain": "old", "d/real": "old"}, &tools.Options{Deny: denyEnvAndKeys, BlindWrites: true})
	w.symlink(".env", "link")
	w.symlink("keys/d", "folder")
	w.symlink("real", "d/.env")
	require.NoError(t, os.Link(w.path("d/plain"), w.path("twin")))
	w.succeeds(readOf("twin"))
	require.NoError(t, os.Link(w.path(".env"), w.path("hard")))
	require.NoError(t, os.Link(w.path("keys/d/id"), w.path("d/hard")))
	before := w.files()
	for _, name := range []string{".env", w.path(".env"), "d/../.env", "link", "hard", "d/hard", "d/.env", "keys/d/id", "keys/new", "folder/id", "new/.env"} {
		for _, call := range eachOf(name) {
			assert.Empty(t, w.fails(call, "is denied").Output)
			_, err := w.set.Dispatch(t.Context(), call)
			assert.ErrorContains(t, err, "is denied")
		}
	}
	assert.Equal(t, before, w.files())
}

func TestALinkToADeniedFileMadeAfterApprovalIsNotFollowed(t *testing.T) {
	w := newWorkspace(t, tree{".env": "secret", "f": "old"}, &tools.Options{Deny: denyEnvAndKeys})
	w.interrupted(func() {
		assert.NoError(t, os.Remove(w.path("f")))
		assert.NoError(t, os.Link(w.path(".env"), w.path("f")))
	}).fails(readOf("f"), "is denied")
}

func TestNearMissesDoNotRevealDeniedNames(t *testing.T) {
	w := newWorkspace(t, tree{".env": "", "keys/id.pem": ""}, &tools.Options{Deny: denyEnvAndKeys})
	for _, name := range []string{".envv", ".env.txt", "keyz/id.pem", "keys.d/id.pem"} {
		assert.NotContains(t, w.fails(readOf(name), "does not exist").Text(), "did you mean")
	}
}

func TestInstructionsDoNotBringInADeniedFile(t *testing.T) {
	w := newWorkspace(t, tree{
		"AGENTS.md": "Be brief.\n@.env\n@keys/id.md\n@hard.md\n@more.md\n", "more.md": "Be kind.", ".env": "secret", "keys/id.md": "secret", "d/f": "",
	}, nil)
	w.symlink("../.env", "d/AGENTS.md")
	require.NoError(t, os.Link(w.path(".env"), w.path("hard.md")))
	own, err := preflight.NewLoader(w.dir, nil)
	require.NoError(t, err)
	for _, loader := range []*preflight.Loader{nil, own} {
		var sink sinkLog
		w.reopened(&tools.Options{Deny: denyEnvAndKeys, Instructions: loader}).
			agent(func(opts *batch.Options) { opts.Sink = &sink }).succeeds(readOf("d/f"))
		require.Len(t, sink, 1)
		assert.Contains(t, sink[0], "Be kind.")
		assert.NotContains(t, sink[0], "secret")
	}
}

func TestEditsOfLinkedFilesDoNotEachWalkTheRoots(t *testing.T) {
	var walks atomic.Int32
	w := newWorkspace(t, tree{"bystander": ""}, &tools.Options{Deny: func(path string) bool {
		if filepath.Base(path) == "bystander" {
			walks.Add(1)
		}
		return denyEnvAndKeys(path)
	}})
	w.put("f", "old")
	require.NoError(t, os.Link(w.path("f"), w.path("twin")))
	w.succeeds(editOf("f", "old", "old "))
	first := walks.Load()
	for range 5 {
		w.succeeds(editOf("f", "old", "old "))
		w.succeeds(readOf("twin"))
	}
	assert.Equal(t, first, walks.Load())

	require.NoError(t, os.Link(w.path("f"), w.path(".env")))
	w.fails(readOf("twin"), "is denied")
}

func TestAReadOnlyRootIsNotWrittenThroughAHardLink(t *testing.T) {
	cache := newWorkspace(t, tree{"f": "old", "open/g": "old"}, nil)
	w := newWorkspace(t, nil, &tools.Options{ReadOnlyRoots: []string{cache.dir}, Roots: []string{cache.path("open")}})
	require.NoError(t, os.Link(cache.path("f"), w.path("f")))
	require.NoError(t, os.Link(cache.path("open/g"), w.path("g")))
	w.succeeds(readOf("f"))
	w.fails(editOf("f", "old", "new"), "can only be read")
	w.fails(writeOf("f", "new"), "can only be read")
	w.succeeds(editOf("g", "old", "new"))
	assert.Equal(t, tree{"f": "old", "open/": "", "open/g": "new"}, cache.files())
}
