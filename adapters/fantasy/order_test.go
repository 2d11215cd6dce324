package fantasybatch_test

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"charm.land/fantasy"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	fantasybatch "github.com/toolbatch/toolbatch/adapters/fantasy"
	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/internal/adaptertest/relaytest"
)

func TestNoEditIsLostAndNoReadIsStale(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		opts := relaytest.Options(t)
		for range 200 {
			require.Equal(t, "ok|ok|a=12", m.answer(t, newAgent(t, relaytest.EditEditRead(), on(newFiles()), opts)))
		}
	})
}

func TestFantasyAloneLosesAnEditOfParallelTools(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		files := newFiles()
		modes["Stream"].answer(t, fantasy.NewAgent(&script{calls: relaytest.EditEditRead()}, fantasy.WithTools(toolsOf(true, on(files))...)))
		assert.Len(t, files.Text("a"), 1)
	})
}

func TestSixCallsTakeTwoRoundsWhateverParallelSays(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		for _, parallel := range []bool{false, true} {
			agent, err := fantasybatch.NewAgent(&script{calls: relaytest.SixCalls()}, relaytest.Options(t), fantasy.WithTools(toolsOf(parallel, on(newFiles()))...))
			require.NoError(t, err)
			start := time.Now()
			assert.Equal(t, "a=|b=|ok|ok|e=|c=1", m.answer(t, agent))
			assert.Equal(t, 2*delay, time.Since(start))
		}
	})
}

func TestFiveSlotsNeitherDeadlockNorLimit(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		lines := slices.Concat(slices.Repeat([]string{"Edit a x"}, 8), slices.Repeat([]string{"Read b"}, 80))
		start := time.Now()
		got := m.answer(t, newAgent(t, relaytest.Calls(append(lines, "Read a")...), on(newFiles()), nil))
		assert.True(t, strings.HasSuffix(got, "|a=xxxxxxxx"), got)
		assert.Less(t, time.Since(start), 15*delay, "five at a time need 18 rounds")
	})
}

func TestResultsAreRecordedInSourceOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var seen []string
		calls := relaytest.Calls("Edit a 1", "Read a", "Read b")
		result, err := newAgent(t, calls, on(newFiles()), nil).Stream(t.Context(), fantasy.AgentStreamCall{
			Prompt: "go",
			OnToolCall: func(call fantasy.ToolCallContent) error {
				seen = append(seen, "call "+call.ToolCallID)
				return nil
			},
			OnToolResult: func(result fantasy.ToolResultContent) error {
				seen = append(seen, "result "+result.ToolCallID)
				return nil
			},
			OnStreamFinish: func(_ fantasy.Usage, reason fantasy.FinishReason, _ fantasy.ProviderMetadata) error {
				seen = append(seen, string(reason))
				return nil
			},
			OnStepFinish: func(fantasy.StepResult) error {
				seen = append(seen, "step")
				return nil
			},
		})
		require.NoError(t, err)
		assert.Equal(t, "ok|a=1|b=", summary(result.Steps[0].Messages[1]))
		assert.ElementsMatch(t, []string{"call 0", "call 1", "call 2", "tool-calls"}, seen[:4], "versions differ on where the finish comes")
		assert.Equal(t, []string{"result 0", "result 1", "result 2", "step", "stop", "step"}, seen[4:])
	})
}

func TestIdenticalCallsKeepTheirPlaces(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		calls := relaytest.Calls("Read a", "Edit a 1", "Read a", "Edit a 1", "Read a")
		for i := range calls {
			calls[i].ID = ""
		}
		assert.Equal(t, "a=|ok|a=1|ok|a=11", m.answer(t, newAgent(t, calls, on(newFiles()), nil)))
	})
}

func TestConcurrentRunsOfOneAgentExcludeEachOther(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		files := newFiles()
		agent := newAgent(t, relaytest.EditEditRead(), on(files), nil)
		var runs sync.WaitGroup
		for range 8 {
			runs.Go(func() {
				_, err := m(t.Context(), agent, nil)
				assert.NoError(t, err)
			})
		}
		runs.Wait()
		assert.Len(t, files.Text("a"), 16)
	})
}

type stepKey struct{}

func TestPrepareStepsToolsModelAndContextAreUsed(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		tools := toolsOf(true, func(ctx context.Context, call fantasy.ToolCall) (fantasy.ToolResponse, error) {
			time.Sleep(delay)
			binding, _ := batch.Bound(ctx, batch.Call{ID: call.ID, Name: call.Name, Args: []byte(call.Input)})
			return fantasy.NewTextResponse(ctx.Value(stepKey{}).(string) + binding.Kind.String()), nil
		})
		start := time.Now()
		result, err := m(t.Context(), newAgent(t, nil, nil, nil),
			func(ctx context.Context, options fantasy.PrepareStepFunctionOptions) (context.Context, fantasy.PrepareStepResult, error) {
				assert.IsType(t, new(script), options.Model)
				model := &script{calls: relaytest.Calls("Edit a", "Read b")}
				return context.WithValue(ctx, stepKey{}, "step "), fantasy.PrepareStepResult{Tools: tools, Model: model}, nil
			})
		require.NoError(t, err)
		assert.Equal(t, "step write|step read", result.Response.Content.Text())
		assert.Equal(t, delay, time.Since(start))
	})
}

func TestAgentInsideAToolUsesItsLocks(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		files, opts := newFiles(), relaytest.Options(t)
		inner := newAgent(t, relaytest.EditEditRead(), on(files), opts)
		outer := newAgent(t, relaytest.Calls("Edit a"), func(ctx context.Context, _ fantasy.ToolCall) (fantasy.ToolResponse, error) {
			result, err := m(ctx, inner, nil)
			return fantasy.NewTextResponse(result.Response.Content.Text()), err
		}, opts)
		assert.Equal(t, "ok|ok|a=12", m.answer(t, outer), "the inner calls run under the outer call's lock")
	})
}
