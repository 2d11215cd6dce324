package einobatch

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/cloudwego/eino/callbacks"
	"github.com/cloudwego/eino/components/model"
	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/flow/agent"
	"github.com/cloudwego/eino/flow/agent/react"
	"github.com/cloudwego/eino/schema"

	"github.com/toolbatch/toolbatch/batch"
)

// A ReActAgent is eino's ReAct agent, with its calls scheduled. As part of another
// graph, through ExportGraph, it needs [Handler] and starts nothing early.
type ReActAgent struct {
	*react.Agent
	watcher *watcher
}

// NewReActAgent is like react.NewAgent on a config that has been given to
// [Schedule], which config must not have been. It leaves config as it is, and the
// agent needs no [Handler].
//
// In Stream, reads start while the response streams, from the moment that
// StreamToolCallChecker has returned true. Nothing starts early in a run with
// callbacks that are designated to a node, since those would miss the call.
func NewReActAgent(ctx context.Context, config *react.AgentConfig, opts *batch.Options) (*ReActAgent, error) {
	if config == nil {
		return nil, errNilConfig
	}
	c := *config
	s, err := schedule(&c.ToolsConfig, opts)
	if err != nil {
		return nil, err
	}
	w := &watcher{scheduler: s, nodeKey: "tools"}
	if w.node, err = compose.NewToolNode(ctx, &c.ToolsConfig); err != nil {
		return nil, err
	}
	c.ToolCallingModel, err = reactModel{watchedModel[*schema.Message]{agent: w}, config.Model, config.ToolCallingModel}.WithTools(nil) //nolint:staticcheck // hosts may still set Model
	if err != nil {
		return nil, err
	}
	c.StreamToolCallChecker = wrapChecker(c.StreamToolCallChecker)
	inner, err := react.NewAgent(ctx, &c)
	if err != nil {
		return nil, err
	}
	return &ReActAgent{inner, w}, nil
}

// Generate is that of react.Agent. Each call begins a new prompt.
func (a *ReActAgent) Generate(ctx context.Context, input []*schema.Message, opts ...agent.AgentOption) (*schema.Message, error) {
	return a.Agent.Generate(ctx, input, a.begin(opts)...)
}

// Stream is that of react.Agent. Each call begins a new prompt.
func (a *ReActAgent) Stream(ctx context.Context, input []*schema.Message, opts ...agent.AgentOption) (*schema.StreamReader[*schema.Message], error) {
	options, early, err := nodeOptions(agent.GetComposeOptions(opts...))
	if err != nil {
		return nil, err
	}
	if early {
		ctx = a.watcher.allow(ctx, options)
	}
	return a.Agent.Stream(ctx, input, a.begin(opts)...)
}

func (a *ReActAgent) begin(opts []agent.AgentOption) []agent.AgentOption {
	a.watcher.scheduler.exec.NewPrompt()
	return append(slices.Clip(opts), agent.WithComposeOptions(compose.WithCallbacks(Handler())))
}

// nodeOptions returns those of a run's options that go to the ToolsNode, and
// whether a call that starts early would get all that the run gives it.
func nodeOptions(run []compose.Option) (options []compose.ToolsNodeOption, early bool, err error) {
	for _, option := range run {
		values, err1 := field[[]any](&option, "options")
		handlers, err2 := field[[]callbacks.Handler](&option, "handler")
		paths, err3 := field[[]*compose.NodePath](&option, "paths")
		if err := errors.Join(err1, err2, err3); err != nil || len(handlers) > 0 && len(paths) > 0 {
			return nil, false, err
		}
		for _, value := range values {
			if o, ok := value.(compose.ToolsNodeOption); ok {
				options = append(options, o)
			}
		}
	}
	return options, true, nil
}

// A reactModel stands for whichever of its two models a config has.
type reactModel struct {
	watchedModel[*schema.Message]
	binding model.ChatModel //nolint:staticcheck // hosts may still set Model
	calling model.ToolCallingChatModel
}

func (m reactModel) WithTools(tools []*schema.ToolInfo) (_ model.ToolCallingChatModel, err error) {
	m.BaseModel, err = agent.ChatModelWithTools(m.binding, m.calling, tools)
	return m, err
}

type checker = func(context.Context, *schema.StreamReader[*schema.Message]) (bool, error)

// wrapChecker learns whether a response goes to the tools. One that does not is
// the agent's answer, and its calls never run.
func wrapChecker(host checker) checker {
	if host == nil {
		host = beginsWithCall
	}
	return func(ctx context.Context, reader *schema.StreamReader[*schema.Message]) (bool, error) {
		toTools, err := host(ctx, reader)
		if toTools && err == nil {
			graphRunOf(ctx).earlyResponse().route()
		}
		return toTools, err
	}
}

// beginsWithCall follows the rule of eino's default checker, which is not exported.
func beginsWithCall(_ context.Context, reader *schema.StreamReader[*schema.Message]) (bool, error) {
	defer reader.Close()
	chunk, err := reader.Recv()
	for err == nil && len(chunk.ToolCalls) == 0 && chunk.Content == "" {
		chunk, err = reader.Recv()
	}
	if err == io.EOF { //nolint:errorlint // to eino, a wrapped EOF is a failure
		return false, nil
	}
	return err == nil && len(chunk.ToolCalls) > 0, err
}
