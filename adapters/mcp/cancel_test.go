package mcpbatch_test

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	mcpbatch "github.com/toolbatch/toolbatch/adapters/mcp"
	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/internal/adaptertest/relaytest"
	"github.com/toolbatch/toolbatch/preflight"
)

// cancelled runs calls, cancels them halfway through a delay, and says how long it all took.
func cancelled(t *testing.T, exec *batch.Executor, lines ...string) ([]batch.Result, time.Duration) {
	ctx, cancel := context.WithTimeout(t.Context(), delay/2)
	defer cancel()
	start := time.Now()
	results := exec.Run(ctx, relaytest.Calls(lines...))
	return results, time.Since(start)
}

func TestACallOfUnknownEffectsIsCancelledAtOnceOnTheServerToo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		files := newFiles()
		results, took := cancelled(t, executor(t, load(t, connect(t, fileServer(files)), mcpbatch.Options{}), nil), "Edit a 1")
		assert.ErrorIs(t, results[0].Err, context.DeadlineExceeded)
		assert.Equal(t, delay/2, took)
		time.Sleep(time.Minute)
		assert.Empty(t, files.Text("a"))
	})
}

func TestASentWriteFinishesAndAWaitingOneIsNeverSent(t *testing.T) {
	for _, resolver := range []preflight.Resolver{nil, preflight.Resolve} {
		synctest.Test(t, func(t *testing.T) {
			files := newFiles()
			set := load(t, connect(t, fileServer(files)), mcpbatch.Options{Tools: paths, Limit: 1})
			first := executor(t, set, func(o *batch.Options) { o.Resolver = resolver })
			var sent sync.WaitGroup
			sent.Go(func() {
				results, took := cancelled(t, first, "Edit a 1")
				assert.Equal(t, []string{"ok"}, texts(results))
				assert.Equal(t, delay, took)
			})
			synctest.Wait()
			results, took := cancelled(t, first, "Edit b 2")
			assert.ErrorContains(t, results[0].Err, "not sent")
			assert.Equal(t, delay/2, took)
			sent.Wait()
			time.Sleep(time.Minute)
			assert.Equal(t, []string{"a=1", "b="}, texts(first.Run(t.Context(), relaytest.Calls("Read a", "Read b"))))
		})
	}
}

func TestAWriteThatIsNeverAnsweredIsAbandonedAndThenEnded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const grace = time.Second
		files := &relaytest.Files{Delay: time.Hour}
		exec := executor(t, load(t, connect(t, fileServer(files)), mcpbatch.Options{Tools: paths}), func(o *batch.Options) { o.Grace = grace })
		results, took := cancelled(t, exec, "Edit a 1")
		assert.Equal(t, batch.StatusAbandoned, results[0].Status)
		assert.Equal(t, delay/2+grace, took)

		start := time.Now()
		require.Equal(t, []string{"a="}, texts(exec.Run(t.Context(), relaytest.Calls("Read a"))))
		assert.Equal(t, grace+time.Hour, time.Since(start), "the write kept its lock for one more Grace")
		assert.Empty(t, files.Text("a"))
	})
}
