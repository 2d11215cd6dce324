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
		agent := fantasy.NewAgent(scriptedModel{calls: stream}, fantasyOptions(tools, dispatch, parallel)...)
		_, err := agent.Stream(ctx, fantasy.AgentStreamCall{Prompt: "replay"})
		return err
	}
	return workload.Scheduler{Name: name, Run: run}
}

// fantasyOptions returns the options of an agent that stops after one step.
func fantasyOptions(names []string, dispatch batch.Dispatcher, parallel []string) []fantasy.AgentOption {
	handle := func(ctx context.Context, _ struct{}, call fantasy.ToolCall) (fantasy.ToolResponse, error) {
		output, err := dispatch(ctx, batch.Call{ID: call.ID, Name: call.Name, Args: []byte(call.Input)})
		return fantasy.NewTextResponse(output.Text), err
	}
	var tools []fantasy.AgentTool
	for _, name := range names {
		newTool := fantasy.NewAgentTool[struct{}]
		if slices.Contains(parallel, name) {
			newTool = fantasy.NewParallelAgentTool[struct{}]
		}
		tools = append(tools, newTool(name, name, handle))
	}
	return []fantasy.AgentOption{fantasy.WithTools(tools...), fantasy.WithStopConditions(fantasy.StepCountIs(1))}
}

// A scriptedModel streams one response. Agent.Stream calls no other method.
type scriptedModel struct {
	fantasy.LanguageModel
	calls iter.Seq[batch.Call]
	// deltas sends each call as deltas, and whole only at the end, as the providers for Chat Completions do.
	deltas bool
}

func (scriptedModel) Provider() string { return "replay" }
func (scriptedModel) Model() string    { return "replay" }

func (m scriptedModel) Stream(context.Context, fantasy.Call) (fantasy.StreamResponse, error) {
	return func(yield func(fantasy.StreamPart) bool) {
		var last []fantasy.StreamPart
		for call := range m.calls {
			now := []fantasy.StreamPart{{Type: fantasy.StreamPartTypeToolCall, ID: call.ID, ToolCallName: call.Name, ToolCallInput: string(call.Args)}}
			if m.deltas {
				last, now = append(last, now[0]), []fantasy.StreamPart{
					{Type: fantasy.StreamPartTypeToolInputStart, ID: call.ID, ToolCallName: call.Name},
					{Type: fantasy.StreamPartTypeToolInputDelta, ID: call.ID, Delta: string(call.Args)},
				}
			}
			for _, part := range now {
				if !yield(part) {
					return
				}
			}
		}
		slices.Values(append(last, fantasy.StreamPart{Type: fantasy.StreamPartTypeFinish, FinishReason: fantasy.FinishReasonToolCalls}))(yield)
	}, nil
}
