package einobatch_test

import (
	"context"
	"io"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cloudwego/eino/adk"
	"github.com/cloudwego/eino/callbacks"
	"github.com/cloudwego/eino/components"
	"github.com/cloudwego/eino/components/model"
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

// interruptAt runs an ADK agent on m until an interrupt from outside.
func (x *trial) interruptAt(t *testing.T, at time.Duration, m model.BaseChatModel, opts ...compose.GraphInterruptOption) {
	config := &adk.ChatModelAgentConfig{Name: "test", Model: m, ToolsConfig: adk.ToolsConfig{ToolsNodeConfig: x.config}}
	a, err := einobatch.NewChatModelAgent(t.Context(), config, x.opts)
	require.NoError(t, err)
	ctx, interrupt := compose.WithGraphInterrupt(t.Context())
	time.AfterFunc(at, func() { interrupt(opts...) })
	events := adk.NewRunner(ctx, adk.RunnerConfig{Agent: a, EnableStreaming: true}).Run(ctx, prompt, adk.WithCallbacks(einobatch.Handler()))
	for event, ok := events.Next(); ok; event, ok = events.Next() {
		require.NoError(t, event.Err)
	}
}

// late is a script that takes two seconds to begin its stream.
type late struct{ script }

func (l late) Stream(ctx context.Context, input []*schema.Message, _ ...model.Option) (*schema.StreamReader[*schema.Message], error) {
	time.Sleep(2 * time.Second)
	return l.script.Stream(ctx, input)
}

func TestStreamThatBeginsAfterAnInterruptBeginsNoBatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		x := newTrial(t, "invokable", "Read a")
		x.opts.OnEvent = func(e batch.Event) { t.Errorf("the event %v came after the run", e.Type) }
		x.interruptAt(t, time.Second, late{x.model.script}, compose.WithGraphInterruptTimeout(0))
		time.Sleep(time.Minute)
	})
}

func TestInterruptDoesNotWaitForAnEarlyRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		x := newTrial(t, "invokable", "Read a", "Read b", "Read c")
		x.config = toolsOf("invokable", func(context.Context, string, string) (string, error) {
			time.Sleep(time.Minute)
			return "", nil
		})
		x.interruptAt(t, time.Second/2, x.model)
		assert.Equal(t, 3, x.log.Seconds(), "the end of the response")
		time.Sleep(time.Hour)
	})
}

// gated is a script whose stream ends when its gate is closed.
type gated struct {
	script
	gate <-chan struct{}
}

func (g gated) Stream(ctx context.Context, input []*schema.Message, _ ...model.Option) (*schema.StreamReader[*schema.Message], error) {
	reader, err := g.script.Stream(ctx, input)
	return schema.StreamReaderWithConvert(reader, func(chunk *schema.Message) (*schema.Message, error) { return chunk, nil },
		schema.WithOnEOF(func() (any, error) {
			<-g.gate
			return nil, io.EOF
		})), err
}

// This needs no clock, and cannot be in a bubble: eino closes its streams from finalizers.
func TestImmediateCancelEndsTheStreamOfAnEarlyRead(t *testing.T) {
	for _, kind := range []string{"streamable", "enhanced streamable"} {
		started, release := make(chan struct{}), make(chan struct{})
		config := &adk.ChatModelAgentConfig{Name: "test", Model: gated{relaytest.Calls("Read a"), started}}
		config.ToolsConfig.ToolsNodeConfig = toolsOf(kind, func(context.Context, string, string) (string, error) {
			close(started)
			<-release
			return "ok", nil
		})
		a, err := einobatch.NewChatModelAgent(t.Context(), config, relaytest.Options(t))
		require.NoError(t, err)
		option, cancel := adk.WithCancel()
		runner := adk.NewRunner(t.Context(), adk.RunnerConfig{Agent: a, EnableStreaming: true})
		events := runner.Run(t.Context(), prompt, option, adk.WithCallbacks(einobatch.Handler()))
		for range 2 { // the response, and the start of the result
			event, _ := events.Next()
			event.Output.MessageOutput.MessageStream.Close()
		}
		cancel(adk.WithAgentCancelMode(adk.CancelImmediate))
		_, _, err = finish(events)
		assert.ErrorAs(t, err, new(*adk.CancelError))
		close(release)
	}
}

// deadlineFor returns an option that gives each run of a component 15 seconds.
func deadlineFor(t *testing.T, component components.Component) agent.AgentOption {
	limit := func(ctx context.Context, info *callbacks.RunInfo, _ callbacks.CallbackInput) context.Context {
		if info.Component != component {
			return ctx
		}
		ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
		t.Cleanup(cancel)
		return ctx
	}
	handler := callbacks.NewHandlerBuilder().OnStartFn(limit).OnStartWithStreamInputFn(
		func(ctx context.Context, info *callbacks.RunInfo, input *schema.StreamReader[callbacks.CallbackInput]) context.Context {
			input.Close()
			return limit(ctx, info, nil)
		})
	return agent.WithComposeOptions(compose.WithCallbacks(handler.Build()))
}

func TestDeadlineThatACallbackSetsHoldsForEveryCall(t *testing.T) {
	for component, end := range map[components.Component]int{compose.ComponentOfToolsNode: 18, compose.ComponentOfGraph: 15} {
		synctest.Test(t, func(t *testing.T) {
			x := newTrial(t, "invokable", "Read a", "Edit a 1", "Edit a 2")
			x.log.Delay = 10 * time.Second
			_, err := x.react(t.Context(), react.AgentConfig{}, deadlineFor(t, component))
			require.ErrorIs(t, err, context.DeadlineExceeded, component)
			assert.Equal(t, end, x.log.Seconds(), component)
			assert.Empty(t, x.log.Text("a"), component)
		})
	}
}

func TestNodeWithADeadlineOfItsOwnEndsTheEarlyReads(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		x := newTrial(t, "invokable", "Read a")
		a, err := einobatch.NewReActAgent(t.Context(), &react.AgentConfig{ToolCallingModel: x.model, ToolsConfig: x.config}, x.opts)
		require.NoError(t, err)
		for range 2 {
			reader, err := a.Stream(t.Context(), prompt, deadlineFor(t, compose.ComponentOfToolsNode))
			require.NoError(t, err)
			reader.Close()
		}
		assert.Equal(t, []string{"0 Read a", "1 Read a", "2 Read a"}, x.log.Runs(), "only the first is started twice")
	})
}

// This needs no clock, and cannot be in a bubble: eino closes its streams from finalizers.
func TestEffectIsNotRepeatedAfterAnImmediateCancelAmidAStream(t *testing.T) {
	for _, kind := range []string{"streamable", "enhanced streamable"} {
		files, started, release := new(relaytest.Files), make(chan struct{}), make(chan struct{})
		var tried atomic.Bool
		long := strings.Repeat("x", 5000)
		config := toolsOf(kind, func(ctx context.Context, name, arguments string) (string, error) {
			if compose.GetToolCallID(ctx) == "1" && !tried.Swap(true) {
				close(started)
				<-release
				return "", errNo
			}
			text, err := files.Run(ctx, name, arguments)
			if compose.GetToolCallID(ctx) == "0" {
				text += long
			}
			return text, err
		})
		checkpoints, watch := new(store), adk.WithCallbacks(einobatch.Handler())
		build := func() *adk.Runner { // anew for the resume, as in another process
			opts := relaytest.Options(t)
			opts.Budget = 900
			a, err := einobatch.NewChatModelAgent(t.Context(), &adk.ChatModelAgentConfig{
				Name: "test", Model: script(relaytest.EditEditRead()), ToolsConfig: adk.ToolsConfig{ToolsNodeConfig: config},
			}, opts)
			require.NoError(t, err)
			return adk.NewRunner(t.Context(), adk.RunnerConfig{Agent: a, EnableStreaming: true, CheckPointStore: checkpoints})
		}
		option, cancel := adk.WithCancel()
		events := build().Run(t.Context(), prompt, option, watch, adk.WithCheckPointID("run"))
		<-started
		cancel(adk.WithAgentCancelMode(adk.CancelImmediate))
		_, _, err := finish(events)
		require.ErrorAs(t, err, new(*adk.CancelError))
		close(release)

		events, err = build().Resume(t.Context(), "run", watch)
		require.NoError(t, err)
		answer, _, err := finish(events)
		require.NoError(t, err)
		assert.Regexp(t, `(?s)^okx+\n.*cut.*x\|ok\|a=12$`, answer)
		assert.Less(t, len(answer), 1000)
	}
}
