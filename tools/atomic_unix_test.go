//go:build unix

package tools_test

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
)

// everyWrite returns a workspace, and a write of content by each route to the disk.
func everyWrite(t *testing.T, content string) (*workspace, []batch.Call) {
	w := newWorkspace(t, tree{"f": "old", "linked": "old"}, blind)
	require.NoError(t, os.Link(w.path("linked"), w.path("twin")))
	return w, []batch.Call{
		writeOf("f", content), editOf("f", "old", content), writeOf("linked", content), editOf("linked", "old", content),
		writeOf("new", content), writeOf("a/b/new", content),
	}
}

func TestAFullDiskLeavesTheOldContentAndNoStrayFile(t *testing.T) {
	// The limit holds for a whole process.
	if os.Getenv("TOOLBATCH_FULL_DISK") == "" {
		child := exec.Command(os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "TOOLBATCH_FULL_DISK=1")
		out, err := child.CombinedOutput()
		require.NoError(t, err, "%s", out)
		require.Contains(t, string(out), "--- PASS")
		return
	}
	const room = 1 << 20
	w, calls := everyWrite(t, strings.Repeat("n", room+1))
	// This write fails among the old bytes, after it has changed some.
	w.put("large", strings.Repeat("o", 2*room))
	require.NoError(t, os.Link(w.path("large"), w.path("large twin")))
	calls = append(calls, writeOf("large", strings.Repeat("n", room+1)))
	before := w.files()
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: room, Max: room}))
	for _, call := range calls {
		assert.ErrorIs(t, w.do(call).Err, syscall.EFBIG)
		require.True(t, assert.ObjectsAreEqual(before, w.files()), "%.40s", call.Args)
	}
	w.succeeds(writeOf("f", "small"))
}

func TestACanceledWriteLeavesTheOldContentAndNoStrayFile(t *testing.T) {
	w, calls := everyWrite(t, "new")
	before := w.files()
	w = w.agent(func(opts *batch.Options) {
		opts.Wrap = func(next batch.Dispatcher) batch.Dispatcher {
			return func(ctx context.Context, call batch.Call) (batch.Output, error) {
				ctx, cancel := context.WithCancel(ctx)
				cancel()
				return next(ctx, call)
			}
		}
	})
	for _, call := range append(calls, readOf("f")) {
		assert.ErrorIs(t, w.do(call).Err, context.Canceled)
		assert.Equal(t, before, w.files())
	}
}

func TestAnotherProgramNeverSeesHalfAWrite(t *testing.T) {
	contents := []string{strings.Repeat("a", 32<<10), strings.Repeat("b", 48<<10)}
	w := newWorkspace(t, tree{"f": contents[0]}, blind)
	var reader sync.WaitGroup
	defer reader.Wait()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	reader.Go(func() {
		for whole := true; whole && ctx.Err() == nil; {
			data, err := os.ReadFile(w.path("f"))
			whole = assert.True(t, string(data) == contents[0] || string(data) == contents[1], "%d bytes, error %v", len(data), err)
		}
	})
	for i := range 40 {
		w.succeeds(writeOf("f", contents[i%2]))
	}
}
