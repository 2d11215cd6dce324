package mcpbatch_test

import (
	"context"
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	mcpbatch "github.com/toolbatch/toolbatch/adapters/mcp"
	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/internal/adaptertest/relaytest"
)

func TestServerProcessOverStdio(t *testing.T) {
	set := load(t, startProcess(t), mcpbatch.Options{Tools: paths})
	assert.Equal(t, []string{"Edit", "Read", "exit", "pid"}, names(set), "from four pages")
	assert.Equal(t, batch.Definition{Name: "Edit", Description: "about Edit", Schema: anyObject}, set.Definitions()[0])
	exec := executor(t, set, nil)

	pid, err := strconv.Atoi(exec.Run(t.Context(), relaytest.Calls("pid"))[0].Text())
	require.NoError(t, err)
	assert.NotEqual(t, os.Getpid(), pid)
	for i := range 50 {
		file := strconv.Itoa(i)
		results := exec.Run(t.Context(), relaytest.Calls("Edit "+file+" 1", "Edit "+file+" 2", "Read "+file))
		require.Equal(t, []string{"ok", "ok", file + "=12"}, texts(results))
	}

	results := exec.Run(t.Context(), relaytest.Calls("Read a", "exit", "Read a"))
	assert.NoError(t, results[0].Err)
	assert.Equal(t, batch.StatusFailed, results[1].Status, "the server died in this call")
	assert.Equal(t, batch.StatusFailed, results[2].Status)
}

func TestOnlyTrustAndDeclarationsLetCallsOverlap(t *testing.T) {
	for name, c := range map[string]struct {
		opts   mcpbatch.Options
		rounds time.Duration
	}{
		"untrusted":           {mcpbatch.Options{}, 6},
		"trusted":             {mcpbatch.Options{Trusted: true}, 4},
		"hints and a write":   {mcpbatch.Options{Trusted: true, Tools: map[string]batch.Tool{"Edit": paths["Edit"]}}, 3},
		"declared":            {mcpbatch.Options{Tools: paths}, 2},
		"a hint is overruled": {mcpbatch.Options{Trusted: true, Tools: map[string]batch.Tool{"Read": nil}}, 6},
		"one call at a time":  {mcpbatch.Options{Tools: paths, Limit: 1}, 6},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				exec := executor(t, load(t, connect(t, fileServer(newFiles())), c.opts), nil)
				start := time.Now()
				assert.Equal(t, []string{"a=", "b=", "ok", "ok", "e=", "c=1"}, texts(exec.Run(t.Context(), relaytest.SixCalls())))
				assert.Equal(t, c.rounds*delay, time.Since(start))
			})
		})
	}
}

func TestHintNeverSkipsBefore(t *testing.T) {
	set := load(t, connect(t, fileServer(newFiles())), mcpbatch.Options{Trusted: true})
	exec := executor(t, set, func(o *batch.Options) {
		o.Before = func(context.Context, *batch.Call) error { return errors.New("no") }
	})
	assert.Equal(t, batch.StatusRejected, exec.Run(t.Context(), relaytest.Calls("Read a"))[0].Status)
}

func TestLimitSpansExecutorsAndHoldsUpNoOtherTool(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow := load(t, connect(t, fileServer(newFiles())), mcpbatch.Options{Trusted: true, Limit: 1})
		free := load(t, connect(t, fileServer(newFiles())), mcpbatch.Options{Trusted: true, Prefix: "free_"})
		set, err := mcpbatch.Join(slow, free)
		require.NoError(t, err)
		first, second := executor(t, set, func(o *batch.Options) { o.Limit = 2 }), executor(t, set, nil)

		start := time.Now()
		var runs sync.WaitGroup
		for _, exec := range []*batch.Executor{first, second} {
			runs.Go(func() { exec.Run(t.Context(), relaytest.Calls(slices.Repeat([]string{"Read a"}, 5)...)) })
		}
		synctest.Wait()
		require.NoError(t, first.Run(t.Context(), relaytest.Calls("free_Read a"))[0].Err)
		assert.Equal(t, delay, time.Since(start))
		runs.Wait()
		assert.Equal(t, 10*delay, time.Since(start))
	})
}

func TestCancellationEndsTheCallAndTheQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		exec := executor(t, load(t, connect(t, fileServer(newFiles())), mcpbatch.Options{Trusted: true, Limit: 1}), nil)
		ctx, cancel := context.WithTimeout(t.Context(), delay/2)
		defer cancel()
		start := time.Now()
		for _, result := range exec.Run(ctx, relaytest.Calls("Read a", "Read b", "Read c")) {
			assert.ErrorIs(t, result.Err, context.DeadlineExceeded)
		}
		assert.Equal(t, delay/2, time.Since(start))
		assert.NoError(t, exec.Run(t.Context(), relaytest.Calls("Read a"))[0].Err, "the turn was given back")
	})
}

// listing returns a session whose server answers each request for a page with next.
func listing(t *testing.T, next func(page int) *mcp.ListToolsResult) *mcp.ClientSession {
	server, page := fileServer(nil), 0
	server.AddReceivingMiddleware(func(handle mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			if method != "tools/list" {
				return handle(ctx, method, request)
			}
			page++
			return next(page), nil
		}
	})
	return connect(t, server)
}

func TestEmptyPageAndMissingSchemaAreAccepted(t *testing.T) {
	set := load(t, listing(t, func(page int) *mcp.ListToolsResult {
		if page == 1 {
			return &mcp.ListToolsResult{NextCursor: "more"}
		}
		return &mcp.ListToolsResult{Tools: []*mcp.Tool{{Name: "bare"}, nil, {Name: "odd", InputSchema: true}}}
	}), mcpbatch.Options{})
	require.Equal(t, []string{"bare", "odd"}, names(set))
	for _, definition := range set.Definitions() {
		assert.JSONEq(t, string(anyObject), string(definition.Schema))
	}
}

func TestServerWithoutToolsIsAnEmptySet(t *testing.T) {
	set, err := mcpbatch.Load(t.Context(), connect(t, newServer()), nil)
	require.NoError(t, err)
	assert.Empty(t, set.Definitions())
	assert.NotNil(t, set.Options().Tools, "nil would mean the default tools")
}

func TestLoadNamesWhatIsWrong(t *testing.T) {
	good := connect(t, fileServer(nil))
	closed := connect(t, fileServer(nil))
	require.NoError(t, closed.Close())
	tool := &mcp.Tool{Name: "a"}
	list := func(cursor string, count int) *mcp.ClientSession {
		return listing(t, func(int) *mcp.ListToolsResult {
			return &mcp.ListToolsResult{NextCursor: cursor, Tools: slices.Repeat([]*mcp.Tool{tool}, count)}
		})
	}
	endless := listing(t, func(page int) *mcp.ListToolsResult {
		return &mcp.ListToolsResult{NextCursor: strconv.Itoa(page), Tools: []*mcp.Tool{{Name: "a", Description: strings.Repeat("x", 1<<20)}}}
	})
	for want, c := range map[string]struct {
		session *mcp.ClientSession
		opts    mcpbatch.Options
	}{
		"session is nil":    {nil, mcpbatch.Options{}},
		"negative":          {good, mcpbatch.Options{Limit: -1}},
		`declare "read"`:    {good, mcpbatch.Options{Tools: map[string]batch.Tool{"read": nil}}},
		"listing the tools": {closed, mcpbatch.Options{}},
		"repeats a cursor":  {list("again", 0), mcpbatch.Options{}},
		`"a" twice`:         {list("", 2), mcpbatch.Options{}},
		"limit of 16 MiB":   {endless, mcpbatch.Options{}},
		`both be named "x"`: {good, mcpbatch.Options{Rename: func(string) string { return "x" }}},
		"limit of 10000":    {list("", 10_001), mcpbatch.Options{}},
	} {
		_, err := mcpbatch.Load(t.Context(), c.session, &c.opts)
		assert.ErrorContains(t, err, want)
	}
}

func TestAChangedListIsLoadedAgain(t *testing.T) {
	server, changed := fileServer(newFiles()), make(chan struct{}, 10)
	near, far := mcp.NewInMemoryTransports()
	serverSession, err := server.Connect(context.WithoutCancel(t.Context()), far, nil)
	require.NoError(t, err)
	defer serverSession.Close()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "client"}, &mcp.ClientOptions{
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { changed <- struct{}{} },
	}).Connect(t.Context(), near, nil)
	require.NoError(t, err)
	defer session.Close()
	old := load(t, session, mcpbatch.Options{Trusted: true})

	server.RemoveTools("Edit")
	addTool(server, "Read", false, func(context.Context, string) (string, error) { return "it writes", nil })
	addTool(server, "new.tool", true, func(context.Context, string) (string, error) { return "new", nil })
	<-changed

	results := executor(t, old, nil).Run(t.Context(), relaytest.Calls("Edit a 1", "new_tool"))
	assert.ErrorContains(t, results[0].Err, `unknown tool "Edit"`)
	assert.ErrorContains(t, results[1].Err, "no tool named")

	fresh := load(t, session, mcpbatch.Options{Trusted: true})
	assert.Equal(t, []string{"Read", "new_tool"}, names(fresh))
	assert.Nil(t, fresh.Options().Tools["Read"], "it has lost its hint")
	assert.True(t, fresh.Options().Tools["new_tool"].IsReadOnly())
	assert.Equal(t, []string{"it writes", "new"}, texts(executor(t, fresh, nil).Run(t.Context(), relaytest.Calls("Read a", "new_tool"))))
}

func TestACallThatIsApartWaitsForAToolOfUnknownEffects(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		set := load(t, connect(t, fileServer(newFiles())), mcpbatch.Options{Tools: map[string]batch.Tool{"Read": batch.Apart(batch.KindRead)}})
		assert.Equal(t, []string{"ok", "a=1"}, texts(executor(t, set, nil).Run(t.Context(), relaytest.Calls("Edit a 1", "Read a"))))
	})
}
