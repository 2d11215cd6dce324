package einobatch_test

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/schema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	einobatch "github.com/toolbatch/toolbatch/adapters/eino"
	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/internal/adaptertest/relaytest"
)

// everywhere runs f in a bubble for each loop and each kind of tool.
func everywhere(t *testing.T, f func(t *testing.T, run loop, kind string)) {
	for name, run := range loops {
		for kind := range kinds {
			t.Run(name+"/"+kind, func(t *testing.T) { synctest.Test(t, func(t *testing.T) { f(t, run, kind) }) })
		}
	}
}

func TestNoEditIsLostAndNoReadIsStale(t *testing.T) {
	everywhere(t, func(t *testing.T, run loop, kind string) {
		runs, opts := 10, relaytest.Options(t)
		if kind == "invokable" {
			runs = 200
		}
		for range runs {
			files := newFiles()
			got, err := run(t.Context(), schedule(t, toolsOf(kind, files.Run), opts), relaytest.EditEditRead())
			require.NoError(t, err)
			require.Equal(t, "ok|ok|a=12", got)
		}
	})
}

func TestEinoAloneLosesAnEdit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		files := newFiles()
		_, err := loops["react"](t.Context(), toolsOf("invokable", files.Run), relaytest.EditEditRead())
		require.NoError(t, err)
		assert.Len(t, files.Text("a"), 1)
	})
}

func TestSixCallsTakeTwoRounds(t *testing.T) {
	everywhere(t, func(t *testing.T, run loop, kind string) {
		start := time.Now()
		got, err := run(t.Context(), schedule(t, toolsOf(kind, newFiles().Run), nil), relaytest.SixCalls())
		require.NoError(t, err)
		assert.Equal(t, "a=|b=|ok|ok|e=|c=1", got)
		assert.Equal(t, 2*delay, time.Since(start))
	})
}

func TestIdenticalCallsKeepTheirPlaces(t *testing.T) {
	calls := relaytest.Calls("Read a", "Edit a 1", "Read a", "Edit a 1", "Read a")
	for i := range calls {
		calls[i].ID = ""
	}
	everywhere(t, func(t *testing.T, run loop, kind string) {
		got, err := run(t.Context(), schedule(t, toolsOf(kind, newFiles().Run), nil), calls)
		require.NoError(t, err)
		assert.Equal(t, "a=|ok|a=1|ok|a=11", got)
	})
}

func TestSequentialModeCompletes(t *testing.T) {
	everywhere(t, func(t *testing.T, run loop, kind string) {
		config, opts := toolsOf(kind, newFiles().Run), relaytest.Options(t)
		config.ExecuteSequentially, opts.Limit = true, 1
		got, err := run(t.Context(), schedule(t, config, opts), relaytest.SixCalls())
		require.NoError(t, err)
		assert.Equal(t, "a=|b=|ok|ok|e=|c=1", got)
	})
}

func TestConcurrentRunsExcludeEachOther(t *testing.T) {
	everywhere(t, func(t *testing.T, run loop, kind string) {
		files := newFiles()
		config := schedule(t, toolsOf(kind, files.Run), nil)
		var runs sync.WaitGroup
		for range 8 {
			runs.Go(func() {
				_, err := run(t.Context(), config, relaytest.EditEditRead())
				assert.NoError(t, err)
			})
		}
		runs.Wait()
		assert.Len(t, files.Text("a"), 16)
	})
}

func TestAliasesAndUnknownToolsKeepTheOrder(t *testing.T) {
	everywhere(t, func(t *testing.T, run loop, kind string) {
		files := newFiles()
		config := toolsOf(kind, files.Run)
		config.ToolAliases = map[string]compose.ToolAliasConfig{
			"Edit": {NameAliases: []string{"append"}, ArgumentsAliases: map[string][]string{"path": {"file"}}},
		}
		config.UnknownToolsHandler = files.Run
		calls := relaytest.Calls("cat a", "append", "append b 2", "cat a", "Edit a 3", "cat a")
		calls[1].Args = []byte(`{"file":"a","text":"1"}`)
		start := time.Now()
		got, err := run(t.Context(), schedule(t, config, nil), calls)
		require.NoError(t, err)
		assert.Equal(t, "a=|ok|ok|a=1|ok|a=13", got)
		assert.Equal(t, 5*delay, time.Since(start), "the two aliased edits overlap")
	})
}

func TestToolSeesItsBindingAndEinosValues(t *testing.T) {
	everywhere(t, func(t *testing.T, run loop, kind string) {
		opts := relaytest.Options(t)
		opts.Before = func(ctx context.Context, call *batch.Call) error {
			assert.Equal(t, call.ID, compose.GetToolCallID(ctx))
			return nil
		}
		describe := func(ctx context.Context, name, arguments string) (string, error) {
			call := batch.Call{ID: compose.GetToolCallID(ctx), Name: name, Args: []byte(arguments)}
			binding, _ := batch.Bound(ctx, call)
			return call.ID + binding.Kind.String(), nil
		}
		got, err := run(t.Context(), schedule(t, toolsOf(kind, describe), opts), relaytest.EditEditRead())
		require.NoError(t, err)
		assert.Equal(t, "0write|1write|2read", got)
	})
}

func TestAgentInsideAToolCompletesWithOneSlot(t *testing.T) {
	everywhere(t, func(t *testing.T, run loop, kind string) {
		config, opts := toolsOf(kind, newFiles().Run), relaytest.Options(t)
		opts.Limit = 1
		config.Tools = append(config.Tools, invokable{fake{"agent", func(ctx context.Context, _, _ string) (string, error) {
			return run(ctx, config, relaytest.EditEditRead())
		}}})
		config = schedule(t, config, opts)
		got, err := run(t.Context(), config, relaytest.Calls("agent", "Read a"))
		require.NoError(t, err)
		assert.Equal(t, "ok|ok|a=12|a=12", got)
	})
}

func TestStreamIsLiveAndHoldsItsLockToTheEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		config := schedule(t, toolsOf("streamable", newFiles().Run), nil)
		node, err := compose.NewToolNode(t.Context(), &config)
		require.NoError(t, err)
		start, message := time.Now(), response(relaytest.Calls("Edit a 1"))
		reader, err := node.Stream(einobatch.WithResponse(t.Context(), message), message)
		require.NoError(t, err)
		var times []time.Duration
		var reading sync.WaitGroup
		reading.Go(func() { readAll(t, reader, func([]*schema.Message) { times = append(times, time.Since(start)) }) })

		got, err := runNode(t.Context(), config, relaytest.Calls("Read a"))
		require.NoError(t, err)
		assert.Equal(t, "a=1", got)
		reading.Wait()
		assert.Equal(t, []time.Duration{0, delay}, times)
	})
}

func TestStreamThatNobodyReadsFreesItsLock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		config := schedule(t, toolsOf("streamable", newFiles().Run), nil)
		node, err := compose.NewToolNode(t.Context(), &config)
		require.NoError(t, err)
		message := response(relaytest.EditEditRead())
		reader, err := node.Stream(einobatch.WithResponse(t.Context(), message), message)
		require.NoError(t, err)
		reader.Close()
		got, err := runNode(t.Context(), config, relaytest.Calls("Edit a 3", "Read a"))
		require.NoError(t, err)
		assert.Equal(t, "ok|a=123", got)
	})
}
