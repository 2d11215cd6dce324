package einobatch_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/cloudwego/eino/adk"
	"github.com/cloudwego/eino/components/model"
	"github.com/cloudwego/eino/components/tool"
	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/schema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	einobatch "github.com/toolbatch/toolbatch/adapters/eino"
	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/internal/adaptertest/relaytest"
	"github.com/toolbatch/toolbatch/tools"
)

// approval pauses until a resume brings an answer for this call.
func approval(ctx context.Context) error {
	switch _, answered, yes := tool.GetResumeContext[bool](ctx); {
	case !answered:
		return fmt.Errorf("may I? %w", batch.ErrPause)
	case !yes:
		return errNo
	}
	return nil
}

func approveEdits(ctx context.Context, call *batch.Call) error {
	if call.Name != "Edit" {
		return nil
	}
	return approval(ctx)
}

// resumeInTurn answers the last pause of each round, with no to the path "no". Each
// round has a new agent from build, as a new process would. It returns the arguments
// of the calls that paused in each.
func resumeInTurn(t *testing.T, build func(*store) (*adk.Runner, error)) (answer string, rounds []string) {
	checkpoints, watch := new(store), adk.WithCallbacks(einobatch.Handler())
	runner, err := build(checkpoints)
	require.NoError(t, err)
	for events := runner.Run(t.Context(), prompt, watch, adk.WithCheckPointID("run")); ; {
		answer, interrupts, err := finish(events)
		require.NoError(t, err)
		if len(interrupts) == 0 {
			return answer, rounds
		}
		var round []string
		for _, interrupt := range interrupts {
			pause := interrupt.Info.(*einobatch.Pause)
			assert.Equal(t, "may I? paused", pause.Reason)
			round = append(round, strings.NewReplacer(`{"path":"`, "", `","text":"`, "", `"}`, "").Replace(string(pause.Call.Args)))
		}
		rounds = append(rounds, strings.Join(round, " "))
		require.Less(t, len(rounds), 10)
		runner, err = build(checkpoints)
		require.NoError(t, err)
		targets := map[string]any{interrupts[len(round)-1].ID: round[len(round)-1] != "no"}
		events, err = runner.ResumeWithParams(t.Context(), "run", &adk.ResumeParams{Targets: targets}, watch)
		require.NoError(t, err)
	}
}

func TestPauseIsAnInterruptAndNoCallIsRepeated(t *testing.T) {
	for _, ids := range []string{"01234567", "xxxxxxxx", "xyxzyzxw"} {
		for _, kind := range []string{"invokable", "enhanced invokable", "streamable"} {
			for _, mode := range []string{"Before", "Ask", "early Before", "early Ask"} {
				if kind == "streamable" && strings.HasSuffix(mode, "Ask") {
					continue // it sends a chunk first
				}
				t.Run(ids+"/"+kind+"/"+mode, func(t *testing.T) {
					synctest.Test(t, func(t *testing.T) { testPause(t, ids, kind, mode) })
				})
			}
		}
	}
}

func testPause(t *testing.T, ids, kind, mode string) {
	x := newTrial(t, kind, "Read a", "Edit a 1", "Read a", "Read c", "Edit b 2", "Edit no", "Edit a 3", "Read b")
	for i := range ids {
		x.model.script[i].ID = ids[i : i+1]
	}
	x.opts.Before = nil
	if strings.HasSuffix(mode, "Before") {
		x.opts.Before = approveEdits
	}
	x.config = toolsOf(kind, func(ctx context.Context, name, arguments string) (string, error) {
		if x.opts.Before != nil {
			interrupted, _, _ := tool.GetInterruptState[any](ctx)
			assert.False(t, interrupted, "this is the tool's first run")
		} else if name == "Edit" {
			if err := batch.Ask(ctx, approval); err != nil {
				return err.Error(), nil
			}
		}
		return x.log.Run(ctx, name, arguments)
	})
	answer, rounds := resumeInTurn(t, func(checkpoints *store) (*adk.Runner, error) {
		if strings.HasPrefix(mode, "early") {
			return x.runner(t.Context(), adk.ChatModelAgentConfig{}, checkpoints)
		}
		a, err := adk.NewChatModelAgent(t.Context(), &adk.ChatModelAgentConfig{
			Name: "test", Model: x.model, ToolsConfig: adk.ToolsConfig{ToolsNodeConfig: schedule(t, x.config, x.opts)},
		})
		return adk.NewRunner(t.Context(), adk.RunnerConfig{Agent: a, CheckPointStore: checkpoints}), err
	})
	assert.Equal(t, "a=|ok|a=1|c=|ok|no|ok|b=2", answer)
	assert.Equal(t, []string{"a1 b2 no", "a1 b2", "a1", "a3"}, rounds, "approvals that do not depend on each other come together")
	assert.Len(t, x.log.Runs(), 7)
	assert.Equal(t, "13", x.log.Text("a"))
}

func TestEarlyReadResumesAtItsOwnAddress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		x := newTrial(t, "invokable", "Read a", "Read b")
		x.config = toolsOf("invokable", func(ctx context.Context, name, arguments string) (string, error) {
			if err := batch.Ask(ctx, approval); err != nil {
				return "", err
			}
			return x.log.Run(ctx, name, arguments)
		})
		answer, rounds := resumeInTurn(t, func(s *store) (*adk.Runner, error) { return x.runner(t.Context(), adk.ChatModelAgentConfig{}, s) })
		assert.Equal(t, "a=|b=", answer)
		assert.Equal(t, []string{"a b", "a"}, rounds)
	})
}

func TestPauseResumesThroughAGraphsCheckpoint(t *testing.T) {
	files, opts := new(relaytest.Files), relaytest.Options(t)
	opts.Before = approveEdits
	config := toolsOf("invokable", files.Run)
	config.Tools = append(config.Tools, picture{fake{name: "shot"}, relaytest.PNG(t, 3, 1)})
	node, err := compose.NewToolNode(t.Context(), new(schedule(t, config, opts)))
	require.NoError(t, err)
	chain, err := compose.NewChain[*schema.Message, []*schema.Message]().AppendToolsNode(node).Compile(t.Context(), compose.WithCheckPointStore(new(store)))
	require.NoError(t, err)
	calls := relaytest.Calls("shot", "Read a", "Edit a 1", "Read a")
	for i := range calls {
		calls[i].ID = ""
	}
	options := []compose.Option{compose.WithCheckPointID("run"), compose.WithCallbacks(einobatch.Handler())}
	_, err = chain.Invoke(t.Context(), response(calls), options...)
	info, interrupted := compose.ExtractInterruptInfo(err)
	require.True(t, interrupted, err)
	require.Len(t, info.InterruptContexts, 1)
	results, err := chain.Invoke(compose.ResumeWithData(t.Context(), info.InterruptContexts[0].ID, true), nil, options...)
	require.NoError(t, err)
	assert.Equal(t, "|a=|ok|a=1", summary(results))
	assert.NotNil(t, results[0].UserInputMultiContent[0].Image)
}

// twoSteps reads the file f, and then writes it.
type twoSteps struct{ script }

func (twoSteps) Generate(_ context.Context, input []*schema.Message, _ ...model.Option) (*schema.Message, error) {
	switch len(input) {
	case 1:
		return response([]batch.Call{{ID: "r", Name: "Read", Args: []byte(`{"file_path":"f"}`)}}), nil
	case 3:
		return response([]batch.Call{{ID: "w", Name: "Write", Args: []byte(`{"file_path":"f","content":"new"}`)}}), nil
	}
	return schema.AssistantMessage(input[len(input)-1].Content, nil), nil
}

func TestWhatTheModelHasSeenSurvivesAPause(t *testing.T) {
	opts := relaytest.Options(t)
	file := filepath.Join(opts.Root, "f")
	require.NoError(t, os.WriteFile(file, []byte("old"), 0o600))
	opts.Before = func(ctx context.Context, call *batch.Call) error {
		if call.Name == "Read" {
			return nil
		}
		return approval(ctx)
	}
	answer, _ := resumeInTurn(t, func(checkpoints *store) (*adk.Runner, error) {
		set, err := tools.Open(opts.Root, nil)
		require.NoError(t, err)
		t.Cleanup(func() { _ = set.Close() })
		run := func(ctx context.Context, name, arguments string) (string, error) {
			output, err := set.Dispatch(ctx, batch.Call{ID: compose.GetToolCallID(ctx), Name: name, Args: []byte(arguments)})
			return output.Text, err
		}
		config := &adk.ChatModelAgentConfig{Name: "test", Model: twoSteps{}}
		config.ToolsConfig.Tools = []tool.BaseTool{invokable{fake{"Read", run}}, invokable{fake{"Write", run}}}
		a, err := einobatch.NewChatModelAgent(t.Context(), config, opts)
		return adk.NewRunner(t.Context(), adk.RunnerConfig{Agent: a, CheckPointStore: checkpoints}), err
	})
	content, err := os.ReadFile(file)
	require.NoError(t, err)
	assert.Equal(t, "new", string(content), answer)
}

func TestStreamCanPauseOnlyBeforeItsFirstChunk(t *testing.T) {
	for text, want := range map[string]string{"": "interrupt", "chunk": "cannot pause after its first chunk"} {
		synctest.Test(t, func(t *testing.T) {
			config := compose.ToolsNodeConfig{Tools: []tool.BaseTool{chatty{fake{name: "Read"}, text, batch.ErrPause}}}
			_, err := loops["react stream"](t.Context(), schedule(t, config, nil), relaytest.Calls("Read a"))
			assert.ErrorContains(t, err, want)
		})
	}
}
