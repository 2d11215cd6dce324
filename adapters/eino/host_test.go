package einobatch_test

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cloudwego/eino/components/tool"
	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/schema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	einobatch "github.com/toolbatch/toolbatch/adapters/eino"
	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/internal/adaptertest/relaytest"
)

func TestAskProgressAndInterceptWork(t *testing.T) {
	everywhere(t, func(t *testing.T, run loop, kind string) {
		host := relaytest.NewHost(t)
		got, err := run(t.Context(), schedule(t, toolsOf(kind, host.Run), host.Options), host.Calls)
		require.NoError(t, err)
		host.Check(t, got)
	})
	inBothAgents(t, func(t *testing.T, run func(*trial) (string, error)) {
		host := relaytest.NewHost(t)
		got, err := run(&trial{model: &slow{script: host.Calls}, config: toolsOf("invokable", host.Run), opts: host.Options})
		require.NoError(t, err)
		host.Check(t, got)
	})
}

func TestResultsKeepToTheBudget(t *testing.T) {
	for _, sequential := range []bool{false, true} {
		everywhere(t, func(t *testing.T, run loop, kind string) {
			opts := relaytest.Options(t)
			opts.Budget = 3000
			config := toolsOf(kind, func(ctx context.Context, _, _ string) (string, error) {
				time.Sleep(delay)
				if compose.GetToolCallID(ctx) == "1" {
					return strings.Repeat("s", 200), nil
				}
				return "start" + strings.Repeat("x", 10_000) + "end", nil
			})
			config.ExecuteSequentially = sequential
			got, err := run(t.Context(), schedule(t, config, opts), relaytest.Calls("Read a", "Read b", "Read c"))
			require.NoError(t, err)
			assert.Regexp(t, `(?s)^startx+\n.*cut.*xend\|s{200}\|startx+\n.*cut.*xend$`, got)
			assert.InDelta(t, 3100, len(got), 100)
		})
	}
}

// chatty streams its text three bytes at a time, and then ends with its error, if any.
type chatty struct {
	fake
	text string
	err  error
}

func (c chatty) StreamableRun(context.Context, string, ...tool.Option) (*schema.StreamReader[string], error) {
	rest := c.text
	return schema.StreamReaderWithConvert(schema.StreamReaderFromArray(make([]bool, len(rest)/3+2)), func(bool) (chunk string, err error) {
		time.Sleep(time.Millisecond)
		if rest == "" {
			return "", c.err
		}
		chunk, rest = rest[:min(3, len(rest))], rest[min(3, len(rest)):]
		return chunk, nil
	}), nil
}

func TestLiveStreamAddsUpToWhatTheBudgetLeaves(t *testing.T) {
	for _, text := range []string{"short", strings.Repeat("é", 200), strings.Repeat("é", 2000), "\xff" + strings.Repeat("x", 2000)} {
		synctest.Test(t, func(t *testing.T) {
			var want string
			opts := relaytest.Options(t)
			opts.Budget = 1000
			opts.Wrap = func(next batch.Dispatcher) batch.Dispatcher {
				return func(ctx context.Context, call batch.Call) (batch.Output, error) {
					batch.OnSeen(ctx, func(result batch.Result) { want = result.Text() })
					return next(ctx, call)
				}
			}
			config := schedule(t, compose.ToolsNodeConfig{Tools: []tool.BaseTool{chatty{fake: fake{name: "Read"}, text: text}}}, opts)
			node, err := compose.NewToolNode(t.Context(), &config)
			require.NoError(t, err)
			start, message := time.Now(), response(relaytest.Calls("Read a"))
			reader, err := node.Stream(einobatch.WithResponse(t.Context(), message), message)
			require.NoError(t, err)
			assert.Equal(t, time.Millisecond, time.Since(start))
			var got string
			readAll(t, reader, func(chunk []*schema.Message) { got += chunk[0].Content })
			assert.Equal(t, want, got)
			assert.Less(t, len(got), 1100)
		})
	}
}

func TestTimeoutGoesToTheModel(t *testing.T) {
	everywhere(t, func(t *testing.T, run loop, kind string) {
		opts := relaytest.Options(t)
		opts.Timeout = delay / 2
		got, err := run(t.Context(), schedule(t, toolsOf(kind, newFiles().Run), opts), relaytest.Calls("Edit a", "Read a"))
		require.NoError(t, err)
		assert.Equal(t, 2, strings.Count(got, "the call timed out"), got)
	})
}

func TestModelHasSeenNothingOfANodeThatFailed(t *testing.T) {
	for _, failure := range []error{nil, errNo} {
		everywhere(t, func(t *testing.T, run loop, kind string) {
			seen := false
			config := toolsOf(kind, func(ctx context.Context, name, _ string) (string, error) {
				if name == "Edit" {
					return "ok", failure
				}
				batch.OnSeen(ctx, func(batch.Result) { seen = true })
				return "text", nil
			})
			_, _ = run(t.Context(), schedule(t, config, nil), relaytest.Calls("Read a", "Edit a"))
			synctest.Wait()
			assert.Equal(t, failure == nil, seen)
		})
	}
}

func TestMiddlewareInFrontSeesTheArgumentsAsTheyAre(t *testing.T) {
	config := schedule(t, toolsOf("invokable", new(relaytest.Files).Run), nil)
	config.ToolCallMiddlewares = append([]compose.ToolMiddleware{{Invokable: func(next compose.InvokableToolEndpoint) compose.InvokableToolEndpoint {
		return func(ctx context.Context, input *compose.ToolInput) (*compose.ToolOutput, error) {
			assert.JSONEq(t, `{"path":"a"}`, input.Arguments)
			return next(ctx, input)
		}
	}}}, config.ToolCallMiddlewares...)
	got, err := runNode(t.Context(), config, relaytest.Calls("Read a", "Read a"))
	require.NoError(t, err)
	assert.Equal(t, "a=|a=", got)
}
