package einobatch_test

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cloudwego/eino/adk"
	"github.com/cloudwego/eino/components/tool"
	"github.com/cloudwego/eino/compose"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	einobatch "github.com/toolbatch/toolbatch/adapters/eino"
	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/internal/adaptertest/relaytest"
)

// askOnce interrupts a call's first run, and takes any later run for approval.
func askOnce(ctx context.Context) error {
	if asked, _, _ := tool.GetInterruptState[any](ctx); asked {
		return nil
	}
	return tool.Interrupt(ctx, compose.GetToolCallID(ctx))
}

// approveInTurn resumes a run with its first interrupt until it ends, and returns the questions of each round.
func approveInTurn(t *testing.T, config compose.ToolsNodeConfig, calls []batch.Call, streaming bool) (answer string, rounds [][]any) {
	runner, err := newRunner(t.Context(), config, calls, streaming)
	require.NoError(t, err)
	watch := adk.WithCallbacks(einobatch.Handler())
	for events := runner.Run(t.Context(), prompt, watch, adk.WithCheckPointID("run")); ; {
		answer, interrupts, err := finish(events)
		require.NoError(t, err)
		if len(interrupts) == 0 {
			return answer, rounds
		}
		var questions []any
		for _, interrupt := range interrupts {
			questions = append(questions, interrupt.Info)
		}
		rounds = append(rounds, questions)
		require.Less(t, len(rounds), 10)
		events, err = runner.ResumeWithParams(t.Context(), "run", &adk.ResumeParams{Targets: map[string]any{interrupts[0].ID: nil}}, watch)
		require.NoError(t, err)
	}
}

func TestCallsBehindAnInterruptRunAfterTheResume(t *testing.T) {
	for _, mode := range []string{"tool", "Before", "stream", "sequential", "SkipAfterFailure"} {
		t.Run(mode, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				files, opts := newFiles(), relaytest.Options(t)
				config := toolsOf("enhanced invokable", func(ctx context.Context, name, arguments string) (string, error) {
					if name == "Edit" && mode != "Before" {
						if err := askOnce(ctx); err != nil {
							return "", err
						}
					}
					return files.Run(ctx, name, arguments)
				})
				config.UnknownToolsHandler = files.Run
				config.ExecuteSequentially, opts.SkipAfterFailure = mode == "sequential", mode == "SkipAfterFailure"
				if mode == "Before" {
					opts.Before = func(ctx context.Context, call *batch.Call) error {
						if call.Name != "Edit" {
							return nil
						}
						return askOnce(ctx)
					}
				}
				calls := relaytest.Calls("cat a", "Edit a 1", "Read a", "Edit a 2", "cat a", "Read a")
				answer, rounds := approveInTurn(t, schedule(t, config, opts), calls, mode == "stream")
				assert.Equal(t, "a=|ok|a=1|ok|a=12|a=12", answer)
				assert.Equal(t, [][]any{{"1"}, {"3"}}, rounds, "each edit asks, and nothing else does")
			})
		})
	}
}

func TestCallsThatInterruptedTogetherKeepTheirState(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		config := toolsOf("invokable", func(ctx context.Context, _, _ string) (string, error) {
			_, _, rounds := tool.GetInterruptState[string](ctx)
			if target, _, _ := tool.GetResumeContext[any](ctx); target {
				return rounds, nil
			}
			if rounds == "" {
				time.Sleep(delay)
			}
			return "", tool.StatefulInterrupt(ctx, "?", rounds+"x")
		})
		answer, _ := approveInTurn(t, schedule(t, config, slowBefore(t)), relaytest.Calls("Read a", "Read b", "Read c"), false)
		assert.Equal(t, "x|xx|xxx", answer)
	})
}

func TestInterruptOfAnAgentToolResumesItWithNothingRepeated(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		files, opts := newFiles(), relaytest.Options(t)
		inner := &adk.ChatModelAgentConfig{Name: "agent", Description: "agent", Model: script(relaytest.Calls("Edit a 1", "Read a"))}
		inner.ToolsConfig.ToolsNodeConfig = toolsOf("invokable", func(ctx context.Context, name, arguments string) (string, error) {
			if name == "Read" {
				if err := askOnce(ctx); err != nil {
					return "", err
				}
			}
			return files.Run(ctx, name, arguments)
		})
		agent, err := einobatch.NewChatModelAgent(t.Context(), inner, opts)
		require.NoError(t, err)
		config := toolsOf("invokable", files.Run)
		config.Tools = append(config.Tools, adk.NewAgentTool(t.Context(), agent))
		opts.Wrap = func(next batch.Dispatcher) batch.Dispatcher {
			return func(ctx context.Context, call batch.Call) (batch.Output, error) {
				output, _ := next(ctx, call) // a wrapper that swallows errors
				return output, nil
			}
		}
		calls := relaytest.Calls("agent", "Edit a 2", "Read a")
		calls[0].Args = []byte(`{"request":"go"}`)
		answer, rounds := approveInTurn(t, schedule(t, config, opts), calls, false)
		assert.Equal(t, "ok|a=1|ok|a=12", answer)
		assert.Len(t, rounds, 1)
	})
}

// cancelOnceStarted begins a run, and ends it with CancelImmediate.
func cancelOnceStarted(t *testing.T, config compose.ToolsNodeConfig, calls []batch.Call, streaming bool, started <-chan struct{}) {
	runner, err := newRunner(t.Context(), config, calls, streaming)
	require.NoError(t, err)
	option, cancel := adk.WithCancel()
	events := runner.Run(t.Context(), prompt, option, adk.WithCallbacks(einobatch.Handler()))
	<-started
	cancel(adk.WithAgentCancelMode(adk.CancelImmediate))
	_, _, err = finish(events)
	require.Error(t, err)
}

// This needs no clock, and cannot be in a bubble: eino closes its streams from finalizers.
func TestImmediateCancelStartsNothingMore(t *testing.T) {
	for kind := range kinds {
		for _, streaming := range []bool{false, true} {
			started, release, ended := make(chan struct{}, 3), make(chan struct{}), make(chan struct{})
			opts := relaytest.Options(t)
			opts.OnEvent = func(e batch.Event) {
				if e.Type == batch.EventEnd {
					close(ended)
				}
			}
			config := toolsOf(kind, func(context.Context, string, string) (string, error) {
				started <- struct{}{}
				<-release
				return "ok", nil
			})
			cancelOnceStarted(t, schedule(t, config, opts), relaytest.EditEditRead(), streaming, started)
			close(release)
			<-ended
			assert.Empty(t, started, kind)
		}
	}
}

func TestResultsOfANodeThatWasLeftBehindAreNotSeen(t *testing.T) {
	started, release, returned := make(chan struct{}), make(chan struct{}), make(chan struct{})
	seen := false
	config := schedule(t, toolsOf("invokable", func(ctx context.Context, _, _ string) (string, error) {
		batch.OnSeen(ctx, func(batch.Result) { seen = true })
		close(started)
		<-release
		return "ok", nil
	}), nil)
	config.ToolCallMiddlewares = slices.Insert(config.ToolCallMiddlewares, 0, compose.ToolMiddleware{
		Invokable: func(next compose.InvokableToolEndpoint) compose.InvokableToolEndpoint {
			return func(ctx context.Context, input *compose.ToolInput) (*compose.ToolOutput, error) {
				defer close(returned)
				return next(ctx, input)
			}
		},
	})
	cancelOnceStarted(t, config, relaytest.Calls("Read a"), false, started)
	close(release)
	<-returned
	assert.False(t, seen)
}

// slowBefore lets one call interrupt before the next one is prepared.
func slowBefore(t *testing.T) *batch.Options {
	opts := relaytest.Options(t)
	opts.Before = func(context.Context, *batch.Call) error {
		time.Sleep(time.Millisecond)
		return nil
	}
	return opts
}
