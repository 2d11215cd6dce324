package fantasybatch_test

import (
	"context"
	"testing"
	"time"

	"charm.land/fantasy"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	fantasybatch "github.com/toolbatch/toolbatch/adapters/fantasy"
	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/internal/adaptertest/relaytest"
)

func preparing(step fantasy.PrepareStepResult) fantasy.AgentOption {
	return fantasy.WithPrepareStep(func(ctx context.Context, _ fantasy.PrepareStepFunctionOptions) (context.Context, fantasy.PrepareStepResult, error) {
		return ctx, step, nil
	})
}

func TestNoToolGetsRoundBeforeOrTheOrder(t *testing.T) {
	calls := relaytest.Calls("Edit a 0", "Edit a 1", "Edit a 2", "Read a")
	for name, give := range map[string]func(toolFunc) fantasy.AgentOption{
		"WithTools": func(run toolFunc) fantasy.AgentOption { return fantasy.WithTools(toolsOf(true, run)...) },
		"WithPrepareStep": func(run toolFunc) fantasy.AgentOption {
			return preparing(fantasy.PrepareStepResult{Tools: toolsOf(true, run)})
		},
		"WithPrepareStep and its model": func(run toolFunc) fantasy.AgentOption {
			return preparing(fantasy.PrepareStepResult{Tools: toolsOf(true, run), Model: &script{calls: calls}})
		},
		"WithProviderDefinedTools": func(run toolFunc) fantasy.AgentOption {
			return fantasy.WithProviderDefinedTools(providerTool("Read", run), providerTool("Edit", run))
		},
	} {
		t.Run(name, func(t *testing.T) {
			inBothModes(t, func(t *testing.T, m mode) {
				opts := relaytest.Options(t)
				opts.Before = func(_ context.Context, call *batch.Call) error {
					if call.ID == "0" {
						return errNo
					}
					return nil
				}
				agent, err := fantasybatch.NewAgent(&script{calls: calls}, opts, give(on(newFiles())))
				require.NoError(t, err)
				assert.Equal(t, "!no|ok|ok|a=12", m.answer(t, agent))
			})
		})
	}
}

func providerTool(name string, run toolFunc) fantasy.ProviderTool {
	return fantasy.NewExecutableProviderTool(fantasy.ProviderDefinedTool{ID: "test." + name, Name: name}, run)
}

func TestProviderToolKeepsItsPlace(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		files := newFiles()
		calls := relaytest.Calls("Edit a 1", "web_search", "cat a", "Edit a 2", "cat a")
		assert.Equal(t, "ok|a=1|ok|a=12", m.answer(t, newAgent(t, calls, on(files), nil, fantasy.WithProviderDefinedTools(providerTool("cat", on(files))))))
	})
}

func TestInactiveProviderToolDoesNotRun(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		cat := providerTool("cat", func(context.Context, fantasy.ToolCall) (fantasy.ToolResponse, error) {
			t.Error("it ran")
			return fantasy.ToolResponse{}, nil
		})
		agent := newAgent(t, relaytest.Calls("Read a", "cat a"), on(newFiles()), nil,
			fantasy.WithProviderDefinedTools(cat), preparing(fantasy.PrepareStepResult{ActiveTools: []string{"Read"}}))
		assert.Contains(t, m.answer(t, agent), "a=|!tool not found: cat")
	})
}

func TestModelOfTheAgentsPrepareStepIsWatched(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		files, start := newFiles(), time.Now()
		swap := preparing(fantasy.PrepareStepResult{Model: &script{calls: relaytest.SixCalls()}})
		assert.Equal(t, "a=|b=|ok|ok|e=|c=1", m.answer(t, newAgent(t, nil, on(files), nil, swap)))
		assert.Equal(t, 2*delay, time.Since(start))
	})
}
