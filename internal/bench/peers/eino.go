package main

import (
	"context"
	"iter"

	"github.com/cloudwego/eino/components/tool"
	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/schema"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/internal/bench/workload"
)

// einoNode is eino's ToolsNode, whose input is a whole message.
func einoNode(name string, sequential bool) workload.Scheduler {
	run := func(ctx context.Context, tools []string, stream iter.Seq[batch.Call], dispatch batch.Dispatcher) error {
		config := einoTools(tools, dispatch)
		config.ExecuteSequentially = sequential
		node, err := compose.NewToolNode(ctx, &config)
		if err != nil {
			return err
		}
		var calls []schema.ToolCall
		for call := range stream {
			calls = append(calls, einoCall(call))
		}
		_, err = node.Invoke(ctx, schema.AssistantMessage("", calls))
		return err
	}
	return workload.Scheduler{Name: name, Run: run}
}

func einoCall(call batch.Call) schema.ToolCall {
	return schema.ToolCall{ID: call.ID, Function: schema.FunctionCall{Name: call.Name, Arguments: string(call.Args)}}
}

func einoTools(names []string, dispatch batch.Dispatcher) (config compose.ToolsNodeConfig) {
	for _, name := range names {
		config.Tools = append(config.Tools, einoTool{name, dispatch})
	}
	return config
}

type einoTool struct {
	name     string
	dispatch batch.Dispatcher
}

func (t einoTool) Info(context.Context) (*schema.ToolInfo, error) {
	return &schema.ToolInfo{Name: t.name}, nil
}

func (t einoTool) InvokableRun(ctx context.Context, args string, _ ...tool.Option) (string, error) {
	output, err := t.dispatch(ctx, batch.Call{ID: compose.GetToolCallID(ctx), Name: t.name, Args: []byte(args)})
	return output.Text, err
}
