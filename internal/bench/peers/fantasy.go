package main

import (
	"context"
	"iter"
	"slices"

	"charm.land/fantasy"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/internal/bench/workload"
)

// fantasyAgent is one step of fantasy's Agent.Stream, with the named tools marked parallel.
func fantasyAgent(name string, parallel ...string) workload.Scheduler {
	run := func(ctx context.Context, tools []string, stream iter.Seq[batch.Call], dispatch batch.Dispatcher) error {
		handle := func(ctx context.Context, _ struct{}, call fantasy.ToolCall) (fantasy.ToolResponse, error) {
			output, err := dispatch(ctx, batch.Call{ID: call.ID, Name: call.Name, Args: []byte(call.Input)})
			return fantasy.NewTextResponse(output.Text), err
		}
		var agentTools []fantasy.AgentTool
		for _, name := range tools {
			newTool := fantasy.NewAgentTool[struct{}]
			if slices.Contains(parallel, name) {
				newTool = fantasy.NewParallelAgentTool[struct{}]
			}
			agentTools = append(agentTools, newTool(name, name, handle))
		}
		agent := fantasy.NewAgent(scriptedModel{calls: stream},
			fantasy.WithTools(agentTools...), fantasy.WithStopConditions(fantasy.StepCountIs(1)))
		_, err := agent.Stream(ctx, fantasy.AgentStreamCall{Prompt: "replay"})
		return err
	}
	return workload.Scheduler{Name: name, Run: run}
}

// A scriptedModel streams one response. Agent.Stream calls no other method.
type scriptedModel struct {
	fantasy.LanguageModel
	calls iter.Seq[batch.Call]
}

func (scriptedModel) Provider() string { return "replay" }
func (scriptedModel) Model() string    { return "replay" }

func (m scriptedModel) Stream(context.Context, fantasy.Call) (fantasy.StreamResponse, error) {
	return func(yield func(fantasy.StreamPart) bool) {
		for call := range m.calls {
			part := fantasy.StreamPart{Type: fantasy.StreamPartTypeToolCall, ID: call.ID, ToolCallName: call.Name, ToolCallInput: string(call.Args)}
			if !yield(part) {
				return
			}
		}
		yield(fantasy.StreamPart{Type: fantasy.StreamPartTypeFinish, FinishReason: fantasy.FinishReasonToolCalls})
	}, nil
}
