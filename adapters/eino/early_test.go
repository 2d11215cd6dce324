package einobatch_test

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cloudwego/eino/adk"
	"github.com/cloudwego/eino/callbacks"
	"github.com/cloudwego/eino/components"
	"github.com/cloudwego/eino/components/tool"
	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/flow/agent"
	"github.com/cloudwego/eino/flow/agent/react"
	"github.com/cloudwego/eino/schema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	einobatch "github.com/toolbatch/toolbatch/adapters/eino"
	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/internal/adaptertest/relaytest"
)

func TestReadsStartWhileTheResponseStreams(t *testing.T) {
	for kind := range kinds {
		for _, ids := range []string{"0123", "xxxx"} {
			inBothAgents(t, func(t *testing.T, run func(*trial) (string, error)) {
				x := newTrial(t, kind, "Read a", "Edit b 1", "Read c", "Read b")
				for i := range ids {
					x.model.script[i].ID = ids[i : i+1]
				}
				got, err := run(x)
				require.NoError(t, err)
				assert.Equal(t, "a=|ok|c=|b=1", got)
				assert.Equal(t, []string{"0 Read a", "2 Read c", "4 Edit b", "4 Read b"}, x.log.Runs())
				assert.Len(t, x.log.Befores(), 4)
			})
		}
	}
}

func TestReadsOfAnAgenticModelStartEarly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		x := newTrial(t, "invokable", "Read a", "Edit b 1")
		a, err := einobatch.NewChatModelAgent(t.Context(), &adk.TypedChatModelAgentConfig[*schema.AgenticMessage]{
			Name: "test", Model: slowAgentic{slow: x.model}, ToolsConfig: adk.ToolsConfig{ToolsNodeConfig: x.config},
		}, x.opts)
		require.NoError(t, err)
		runner := adk.NewTypedRunner(adk.TypedRunnerConfig[*schema.AgenticMessage]{Agent: a, EnableStreaming: true})
		events := runner.Query(t.Context(), "go", adk.WithCallbacks(einobatch.Handler()))
		for event, ok := events.Next(); ok; event, ok = events.Next() {
			require.NoError(t, event.Err)
		}
		assert.Equal(t, []string{"0 Read a", "2 Edit b"}, x.log.Runs())
	})
}

type tenant struct{ name string }

func TestEarlyCallGetsAllThatALateOneWould(t *testing.T) {
	inBothAgents(t, func(t *testing.T, run func(*trial) (string, error)) {
		x := newTrial(t, "invokable", "view", "Edit c")
		x.model.script[0].Args = []byte(`{"file":"a"}`)
		x.config.ToolAliases = map[string]compose.ToolAliasConfig{
			"Read": {NameAliases: []string{"view"}, ArgumentsAliases: map[string][]string{"path": {"file"}}},
		}
		handled := 0
		x.config.ToolArgumentsHandler = func(_ context.Context, _, arguments string) (string, error) {
			handled++
			return strings.Replace(arguments, `"a"`, `"b"`, 1), nil
		}
		x.toolOptions = []tool.Option{tool.WrapImplSpecificOptFn(func(o *tenant) { o.name = "acme" })}
		addresses := make(chan compose.Address, 10)
		x.config.ToolCallMiddlewares = []compose.ToolMiddleware{{Invokable: func(next compose.InvokableToolEndpoint) compose.InvokableToolEndpoint {
			return func(ctx context.Context, input *compose.ToolInput) (*compose.ToolOutput, error) {
				addresses <- compose.GetCurrentAddress(ctx)
				output, err := next(ctx, input)
				output.Result += " " + compose.GetToolCallID(ctx) + tool.GetImplSpecificOptions(new(tenant), input.CallOptions...).name
				return output, err
			}
		}}}
		got, err := run(x)
		require.NoError(t, err)
		assert.Equal(t, "b= 0acme|ok 1acme", got)
		assert.Equal(t, []string{"0 Read b", "2 Edit c"}, x.log.Runs())
		assert.Equal(t, 2, handled)
		require.Len(t, addresses, 2)
		early, late := <-addresses, <-addresses
		assert.Equal(t, late[:len(late)-2], early[:len(early)-2], "the node's address")
	})
}

func TestToolListOfTheRunDecides(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		x, other := newTrial(t, "invokable", "Read a"), relaytest.NewLog(0)
		opts, err := react.WithTools(t.Context(), toolsOf("invokable", other.Run).Tools...)
		require.NoError(t, err)
		_, err = x.react(t.Context(), react.AgentConfig{}, opts...)
		require.NoError(t, err)
		assert.Empty(t, x.log.Runs())
		assert.Equal(t, []string{"0 Read a"}, other.Runs())
	})
}

func TestEarlyReadWaitsForTheNodeToUseTheGraphsState(t *testing.T) {
	for _, breaks := range [][]error{nil, {errNo}} {
		synctest.Test(t, func(t *testing.T) {
			x := newTrial(t, "invokable", "Read a", "Read b")
			x.model.breaks, x.opts.Limit, x.opts.Timeout = breaks, 1, time.Second/2
			var stateErr error
			x.config = toolsOf("invokable", func(ctx context.Context, name, arguments string) (string, error) {
				if compose.GetToolCallID(ctx) == "0" {
					stateErr = react.SetReturnDirectly(ctx)
				}
				return x.log.Run(ctx, name, arguments)
			})
			got, err := x.react(t.Context(), react.AgentConfig{})
			assert.Equal(t, []string{"1 Read b", "2 Read a"}, x.log.Runs(), "it holds no slot meanwhile")
			if breaks != nil {
				assert.Error(t, stateErr)
				return
			}
			require.NoError(t, err)
			assert.Equal(t, "a=", got)
		})
	}
}

type spanKey struct{}

func TestCallbacksSeeEachCallOnce(t *testing.T) {
	for designated, want := range map[bool]string{false: "0 Read a", true: "2 Read a"} {
		synctest.Test(t, func(t *testing.T) {
			x := newTrial(t, "invokable", "Read a", "Edit b")
			var tools atomic.Int32
			var parentOfEdit any
			option := compose.WithCallbacks(callbacks.NewHandlerBuilder().OnStartFn(func(ctx context.Context, info *callbacks.RunInfo, _ callbacks.CallbackInput) context.Context {
				switch info.Component {
				case components.ComponentOfTool:
					tools.Add(1)
				case components.ComponentOfChatModel:
					assert.Equal(t, "slow", info.Type)
				}
				if info.Name == "Edit" {
					parentOfEdit = ctx.Value(spanKey{})
				}
				return context.WithValue(ctx, spanKey{}, info.Name)
			}).Build())
			if designated {
				option = option.DesignateNode("tools")
			}
			_, err := x.react(t.Context(), react.AgentConfig{}, agent.WithComposeOptions(option))
			require.NoError(t, err)
			assert.EqualValues(t, 2, tools.Load())
			assert.Equal(t, react.ToolsNodeName, parentOfEdit)
			assert.Contains(t, x.log.Runs(), want)
		})
	}
}

func TestResponseThatReActTakesForAnAnswerRunsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		x := newTrial(t, "invokable", "Read a")
		x.model.first = schema.AssistantMessage("Let me look.", nil)
		got, err := x.react(t.Context(), react.AgentConfig{})
		require.NoError(t, err)
		assert.Equal(t, "Let me look.", got)

		x.model.first = nil
		_, err = x.react(t.Context(), react.AgentConfig{StreamToolCallChecker: func(_ context.Context, reader *schema.StreamReader[*schema.Message]) (bool, error) {
			_, err := schema.ConcatMessageStream(reader)
			return false, err
		}})
		require.NoError(t, err)
		assert.Empty(t, x.log.Befores())
	})
}

// censor drops the first call of a response, once it has ended.
type censor struct {
	*adk.BaseChatModelAgentMiddleware
}

func (censor) AfterModelRewriteState(ctx context.Context, state *adk.ChatModelAgentState, _ *adk.ModelContext) (context.Context, *adk.ChatModelAgentState, error) {
	if last := state.Messages[len(state.Messages)-1]; len(last.ToolCalls) > 0 {
		last.ToolCalls = last.ToolCalls[1:]
	}
	return ctx, state, nil
}

func TestNothingStartsEarlyWhereADKMayChangeTheResponse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		x := newTrial(t, "invokable", "Read secret", "Read b")
		_, err := x.adk(t.Context(), adk.ChatModelAgentConfig{Handlers: []adk.ChatModelAgentMiddleware{censor{}}})
		require.NoError(t, err)
		assert.Equal(t, []string{"2 Read b"}, x.log.Runs())

		x = newTrial(t, "invokable", "Read a")
		accept := func(context.Context, *adk.RetryContext) *adk.RetryDecision { return nil }
		_, err = x.adk(t.Context(), adk.ChatModelAgentConfig{ModelRetryConfig: &adk.ModelRetryConfig{MaxRetries: 1, ShouldRetry: accept}})
		require.NoError(t, err)
		assert.Equal(t, []string{"1 Read a"}, x.log.Runs())
	})
}

func TestAgentToolWaitsForTheOptionsThatADKGivesIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		x := newTrial(t, "invokable", "agent")
		x.model.script[0].Args = []byte(`{"request":"go"}`)
		inner, err := adk.NewChatModelAgent(t.Context(), &adk.ChatModelAgentConfig{Name: "agent", Description: "agent", Model: script(nil)})
		require.NoError(t, err)
		x.config.Tools = []tool.BaseTool{adk.NewAgentTool(t.Context(), inner)}
		x.opts.Tools = map[string]batch.Tool{"agent": batch.Always(batch.KindRead)}
		_, err = x.adk(t.Context(), adk.ChatModelAgentConfig{})
		require.NoError(t, err)
		assert.Equal(t, []string{"1 agent "}, x.log.Befores())
	})
}

func TestNothingStartsEarlyFromAnUnknownToolOn(t *testing.T) {
	inBothAgents(t, func(t *testing.T, run func(*trial) (string, error)) {
		x := newTrial(t, "invokable", "Read a", "cat b", "Read c")
		x.config.UnknownToolsHandler = x.log.Run
		got, err := run(x)
		require.NoError(t, err)
		assert.Equal(t, "a=|b=|c=", got)
		assert.Equal(t, []string{"0 Read a", "3 Read c", "3 cat b"}, x.log.Runs())
	})
}

func TestEarlyResultOfAnotherCallIsNotHandedOver(t *testing.T) {
	inBothAgents(t, func(t *testing.T, run func(*trial) (string, error)) {
		x := newTrial(t, "invokable", "Read a")
		x.model.last = schema.AssistantMessage("", []schema.ToolCall{{Index: new(0), Function: schema.FunctionCall{Arguments: "}"}}})
		got, err := run(x)
		require.NoError(t, err)
		assert.Contains(t, got, "not valid JSON")
	})
}

func TestDroppedResponseCancelsItsReadsAndChangesNothing(t *testing.T) {
	for name, spoil := range map[string]func(*slow){
		"broken":  func(s *slow) { s.breaks = []error{errNo} },
		"cut off": func(s *slow) { s.last = &schema.Message{ResponseMeta: &schema.ResponseMeta{FinishReason: "length"}} },
		"refused": func(s *slow) { s.script[2].Name = "unknown" },
	} {
		inBothAgents(t, func(t *testing.T, run func(*trial) (string, error)) {
			x := newTrial(t, "invokable", "Read a", "Edit b 1", "Edit c 1")
			x.log.Delay = time.Hour
			spoil(x.model)
			ended := false
			x.opts.OnEvent = func(e batch.Event) { ended = e.Type == batch.EventEnd }
			got, err := run(x)
			assert.True(t, err != nil || strings.Count(got, cutOff) == 3, name)
			assert.Equal(t, []string{"0 Read a"}, x.log.Runs(), name)
			assert.Equal(t, 3, x.log.Seconds(), name)
			assert.True(t, ended, name)
		})
	}
}

func TestRetryStartsAfreshAndOnlyItsReadsAreSeen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		x := newTrial(t, "invokable", "Read a", "Edit a 1")
		x.model.breaks = []error{errNo}
		var seen []int
		x.opts.After = func(ctx context.Context, result *batch.Result) {
			at := x.log.Seconds()
			batch.OnSeen(ctx, func(batch.Result) { seen = append(seen, at) })
		}
		ended := false
		x.opts.OnEvent = func(e batch.Event) { ended = e.Type == batch.EventEnd }
		noWait := func(context.Context, int) time.Duration {
			assert.True(t, ended, "the first batch ends before the wait")
			return 0
		}
		got, _ := x.adk(t.Context(), adk.ChatModelAgentConfig{ModelRetryConfig: &adk.ModelRetryConfig{MaxRetries: 1, BackoffFunc: noWait}})
		assert.Equal(t, "a=|ok", got)
		assert.Equal(t, []string{"0 Read a", "2 Read a", "4 Edit a"}, x.log.Runs())
		assert.Equal(t, []int{2, 4}, slices.Sorted(slices.Values(seen)))
	})
}

func TestPanicInTheArgumentsHandlerIsAnErrorOfTheNode(t *testing.T) {
	inBothAgents(t, func(t *testing.T, run func(*trial) (string, error)) {
		x := newTrial(t, "invokable", "Read a")
		// A call that is whole in the first chunk is tried from ReAct's branch, where eino recovers nothing.
		x.model.first = response(relaytest.Calls("Read b"))
		x.model.first.ToolCalls[0].Index = new(-1)
		x.config.ToolArgumentsHandler = func(context.Context, string, string) (string, error) { panic("oops") }
		_, err := run(x)
		assert.ErrorContains(t, err, "oops")
	})
}
