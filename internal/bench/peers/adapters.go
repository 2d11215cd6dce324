package main

import (
	"context"
	"fmt"
	"io"
	"iter"
	"math"
	"testing"
	"time"

	"charm.land/fantasy"
	"github.com/cloudwego/eino/adk"
	"github.com/cloudwego/eino/components/model"
	"github.com/cloudwego/eino/flow/agent/react"
	"github.com/cloudwego/eino/schema"

	einobatch "github.com/toolbatch/toolbatch/adapters/eino"
	fantasybatch "github.com/toolbatch/toolbatch/adapters/fantasy"
	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/internal/bench/workload"
)

func writeAdapters(t *testing.T, w io.Writer, file string) error {
	responses, err := workload.Load(file)
	if err != nil {
		return err
	}
	for _, policy := range []batch.Policy{batch.Segments, batch.Paths} {
		rows := adapters(batch.Options{Policy: policy, Tools: workload.WithShell()})
		waits := make([][]time.Duration, len(rows))
		for i, s := range rows {
			if waits[i], err = s.Replay(t, responses); err != nil {
				return err
			}
		}
		fmt.Fprintf(w, "%d responses; policy %v, with shell analysis; tool wait in ms\n\n", len(responses), policy)
		workload.WriteTable(w, rows, waits)
		fmt.Fprintln(w)
	}
	return nil
}

// adapters returns the executor alone, on the whole response and streamed, and then each agent.
func adapters(opts batch.Options) []workload.Scheduler {
	rows := []workload.Scheduler{
		workload.Executor("executor, whole response", workload.Whole, opts),
		workload.Executor("executor, streamed", workload.Streamed, opts),
	}
	add := func(name string, run func(context.Context, turn) error) {
		rows = append(rows, workload.Scheduler{Name: name, Run: func(ctx context.Context, tools []string, calls iter.Seq[batch.Call], dispatch batch.Dispatcher) error {
			return run(ctx, turn{tools, calls, dispatch, new(workload.Isolate(opts))})
		}})
	}
	add("eino, NewReActAgent", runReAct)
	add("eino, NewChatModelAgent", runADK)
	add("fantasy, whole calls", func(ctx context.Context, t turn) error { return runFantasy(ctx, t, false) })
	add("fantasy, deltas", func(ctx context.Context, t turn) error { return runFantasy(ctx, t, true) })
	return rows
}

// A turn is one response, and what an agent needs to run it.
type turn struct {
	tools    []string
	calls    iter.Seq[batch.Call]
	dispatch batch.Dispatcher
	opts     *batch.Options
}

func runFantasy(ctx context.Context, t turn, deltas bool) error {
	agent, err := fantasybatch.NewAgent(scriptedModel{calls: t.calls, deltas: deltas}, t.opts, fantasyOptions(t.tools, t.dispatch, nil)...)
	if err != nil {
		return err
	}
	_, err = agent.Stream(ctx, fantasy.AgentStreamCall{Prompt: "replay"})
	return err
}

func runReAct(ctx context.Context, t turn) error {
	config := &react.AgentConfig{ToolCallingModel: einoModel{calls: t.calls}, ToolsConfig: einoTools(t.tools, t.dispatch)}
	agent, err := einobatch.NewReActAgent(ctx, config, t.opts)
	if err != nil {
		return err
	}
	answer, err := agent.Stream(ctx, []*schema.Message{schema.UserMessage("replay")})
	if err != nil {
		return err
	}
	answer.Close()
	return nil
}

func runADK(ctx context.Context, t turn) error {
	config := &adk.ChatModelAgentConfig{Name: "replay", Model: einoModel{calls: t.calls}}
	config.ToolsConfig.ToolsNodeConfig = einoTools(t.tools, t.dispatch)
	agent, err := einobatch.NewChatModelAgent(ctx, config, t.opts)
	if err != nil {
		return err
	}
	events := adk.NewRunner(ctx, adk.RunnerConfig{Agent: agent, EnableStreaming: true}).Query(ctx, "replay", adk.WithCallbacks(einobatch.Handler()))
	for event, ok := events.Next(); ok; event, ok = events.Next() {
		if event.Err != nil {
			return event.Err
		}
	}
	return nil
}

// An einoModel streams one response, and answers its results at once. A streaming run calls no other method.
type einoModel struct {
	model.ToolCallingChatModel
	calls iter.Seq[batch.Call]
}

func (m einoModel) WithTools([]*schema.ToolInfo) (model.ToolCallingChatModel, error) { return m, nil }

func (m einoModel) Stream(_ context.Context, input []*schema.Message, _ ...model.Option) (*schema.StreamReader[*schema.Message], error) {
	if input[len(input)-1].Role == schema.Tool {
		return schema.StreamReaderFromArray([]*schema.Message{schema.AssistantMessage("done", nil)}), nil
	}
	// The reader pulls each call, with no pipe: eino closes those from finalizers, outside the virtual clock.
	next, _ := iter.Pull(m.calls)
	index := -1
	return schema.StreamReaderWithConvert(schema.StreamReaderFromArray(make([]struct{}, math.MaxInt)), func(struct{}) (*schema.Message, error) {
		call, ok := next()
		if !ok {
			return nil, io.EOF
		}
		index++
		chunk := einoCall(call)
		chunk.Index = new(index)
		return schema.AssistantMessage("", []schema.ToolCall{chunk}), nil
	}), nil
}
