package tools_test

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/tools"
)

func TestWriteCreatesFoldersAndReplacesFiles(t *testing.T) {
	w := newWorkspace(t, tree{"old": "a longer text"}, nil)
	w.succeeds(readOf("old"))
	assert.Equal(t, `Created "a/b/c.txt" (3 bytes).`, w.succeeds(writeOf("a/b/c.txt", "x\r\n")))
	assert.Equal(t, `Replaced "old" (0 bytes).`, w.succeeds(writeOf("old", "")))
	assert.Equal(t, tree{"a/": "", "a/b/": "", "a/b/c.txt": "x\r\n", "old": ""}, w.files())
}

func TestWriteRefusesWhatCannotBeAFile(t *testing.T) {
	w := newWorkspace(t, tree{"d/f": "kept"}, nil)
	for name, message := range map[string]string{
		"d": "is a folder", "new/": "is a folder", "d/f/": "is a folder", "new/.": "is a folder", "d/..": "is a folder",
		"d/f/x": "one of its folders is a file", "d/f/x/y": "one of its folders is a file",
		"new/../x": "cannot be resolved", "a\x00b": "NUL", strings.Repeat("a/", 257) + "f": "256 folders deep",
		"new/" + strings.Repeat("n", 256): "longer than 255",
	} {
		w.fails(writeOf(name, "x"), message)
	}
	assert.Equal(t, tree{"d/": "", "d/f": "kept"}, w.files())
}

func TestWriteRefusesAChangeOfTheSameSizeAndTime(t *testing.T) {
	for name, look := range map[string]batch.Call{
		"read": readOf("f"), "part": readOf("f", "limit", 1), "write": writeOf("f", "a\nb\n"), "edit": editOf("f", "b", "c"),
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkspace(t, tree{"f": "a\nb\n"}, blind)
			w.succeeds(look)
			info, err := os.Stat(w.path("f"))
			require.NoError(t, err)
			w.put("f", "a\nX\n")
			require.NoError(t, os.Chtimes(w.path("f"), time.Time{}, info.ModTime()))
			require.ErrorIs(t, w.do(writeOf("./f", "mine")).Err, tools.ErrChanged)
			require.ErrorIs(t, w.do(writeOf("f", "mine")).Err, tools.ErrChanged, "asking twice changes nothing")
			assert.Equal(t, "a\nX\n", w.get("f"))
			w.succeeds(readOf("f"))
			w.succeeds(writeOf("f", "mine"))
			w.succeeds(writeOf("f", "mine again"))
		})
	}
}

func TestWriteRefusesAFileSavedDuringThePermissionPrompt(t *testing.T) {
	w := newWorkspace(t, tree{"f": "old"}, nil)
	w = w.agent(func(o *batch.Options) {
		o.Before = func(ctx context.Context, call *batch.Call) error {
			if call.Name != "Write" {
				return nil
			}
			w.put("f", "the user's")
			_, err := w.set.Dispatch(ctx, readOf("f")) // a preview, which the model never sees
			return err
		}
	})
	w.succeeds(readOf("f"))
	require.ErrorIs(t, w.do(writeOf("f", "mine")).Err, tools.ErrChanged)
	assert.Equal(t, "the user's", w.get("f"))
}

func TestWriteGoesAheadWhenNothingWouldBeLost(t *testing.T) {
	w := newWorkspace(t, tree{"touched": "a", "deleted": "a", "empty": ""}, nil)
	w.succeeds(readOf("touched"))
	w.succeeds(readOf("deleted"))
	w.fails(readOf("absent"), "does not exist")
	require.NoError(t, os.Chtimes(w.path("touched"), time.Time{}, time.Unix(1e9, 0)))
	require.NoError(t, os.Remove(w.path("deleted")))
	for _, name := range []string{"touched", "deleted", "empty", "absent"} {
		w.succeeds(writeOf(name, "new"))
	}
}

func TestWriteRefusesAFileThatAppearedSinceItWasMissed(t *testing.T) {
	w := newWorkspace(t, nil, nil)
	w.fails(readOf("f"), "does not exist")
	w.put("f", "the user's")
	require.ErrorIs(t, w.do(writeOf("f", "mine")).Err, tools.ErrChanged)
}

func TestOnlyReadingAllOfAChangedFileCatchesUp(t *testing.T) {
	w := newWorkspace(t, tree{"f": "1\n2\n3\n4\n"}, nil)
	w.succeeds(readOf("f"))
	w.put("f", "1\n2\nthe user's\n4\n")
	w.succeeds(editOf("f", "1", "one"))
	w.fails(writeOf("f", "mine"), "offset=1 ")
	w.succeeds(readOf("f", "limit", 2))
	w.succeeds(readOf("f", "offset", 4))
	w.fails(writeOf("f", "mine"), "offset=3 ")
	assert.Equal(t, "one\n2\nthe user's\n4\n", w.get("f"))
	w.succeeds(readOf("f", "offset", 3))
	w.succeeds(writeOf("f", "mine"))
}

func TestPagesCatchUpInAnyOrder(t *testing.T) {
	w := newWorkspace(t, tree{"f": "old"}, nil)
	w.succeeds(readOf("f"))
	var pages []batch.Call
	for line := 64; line > 0; line-- {
		pages = append(pages, pageOf("f", line, 1))
	}
	for range 20 {
		w.put("f", strings.Repeat("the user's\n", len(pages)))
		w.run(pages...)
		w.succeeds(writeOf("f", "mine"))
	}
}

func TestEachAgentHasItsOwnRecord(t *testing.T) {
	a := newWorkspace(t, tree{"f": "0"}, nil)
	b := a.agent(func(*batch.Options) {})
	a.succeeds(readOf("f"))
	_, err := a.set.Dispatch(t.Context(), readOf("f"))
	require.NoError(t, err)
	require.ErrorIs(t, b.do(writeOf("f", "b")).Err, tools.ErrUnread)
	b.succeeds(readOf("f"))
	b.succeeds(writeOf("f", "b"))
	require.ErrorIs(t, a.do(writeOf("f", "a")).Err, tools.ErrChanged)
	_, err = a.set.Dispatch(t.Context(), writeOf("f", "direct"))
	require.ErrorIs(t, err, tools.ErrChanged)
	b.succeeds(writeOf("f", "b again"))
}

func TestAFileTooLargeToHashIsKnownBySizeAndTime(t *testing.T) {
	content := strings.Repeat("a line of text\n", 17<<20/15)
	w := newWorkspace(t, tree{"f": "first\n" + content, "own": "first\n" + content}, blind)
	w.run(readOf("f", "limit", 1), readOf("own", "limit", 1))
	info, err := os.Stat(w.path("f"))
	require.NoError(t, err)
	w.succeeds(editOf("own", "first", "second"))
	w.succeeds(editOf("own", "second", "third"))
	w.succeeds(writeOf("own", "mine"))

	w.put("f", "FIRST\n"+content)
	if runtime.GOOS == "linux" || runtime.GOOS == "darwin" {
		require.NoError(t, os.Chtimes(w.path("f"), time.Time{}, info.ModTime()))
	}
	require.ErrorIs(t, w.do(writeOf("f", "mine")).Err, tools.ErrChanged)
}

func TestASaveThatHasBegunIsFinished(t *testing.T) {
	content := "new" + strings.Repeat("a line of text\n", 1<<17)
	for _, call := range []batch.Call{writeOf("f", content), editOf("f", "old", "new")} {
		w := newWorkspace(t, tree{"f": "old" + content[3:]}, blind)
		ctx, cancel := context.WithCancel(t.Context())
		var watcher sync.WaitGroup
		watcher.Go(func() {
			for ctx.Err() == nil {
				if entries, _ := os.ReadDir(w.dir); len(entries) > 1 { // the temporary file is there
					cancel()
				}
			}
		})
		result := w.exec.Run(ctx, []batch.Call{call})[0]
		cancel()
		watcher.Wait()
		require.NoError(t, result.Err)
		assert.True(t, content == w.get("f"))
	}
}

func TestWriteRefusesToStoreTheStandInsOfRead(t *testing.T) {
	w := newWorkspace(t, tree{"latin1": "caf\xe9", "utf8": "café"}, blind)
	w.fails(writeOf("latin1", "caf\uFFFD!"), "not UTF-8")
	w.fails(writeOf("latin1", "café!"), "not UTF-8")
	w.succeeds(writeOf("latin1", "tea"))
	w.succeeds(writeOf("utf8", "caf\uFFFD!"))
}

func TestWritesSideBySideShareTheirNewFolders(t *testing.T) {
	w := newWorkspace(t, nil, nil).agent(func(o *batch.Options) { o.Policy = batch.Paths })
	var calls []batch.Call
	for i := range 200 {
		calls = append(calls, writeOf(fmt.Sprintf("d%d/e/f%d", i/10, i), "x"))
	}
	for _, result := range w.exec.Run(t.Context(), calls) {
		require.NoError(t, result.Err)
	}
	assert.Len(t, w.files(), 200+2*20)
}
