package einobatch

import (
	"context"
	"errors"
	"reflect"
	"slices"

	"github.com/cloudwego/eino/adk"
	"github.com/cloudwego/eino/components/tool"
	"github.com/cloudwego/eino/compose"

	"github.com/toolbatch/toolbatch/batch"
)

// NewChatModelAgent is like adk.NewChatModelAgent or adk.NewTypedChatModelAgent on
// a config that has been given to [Schedule], which config must not have been. It
// leaves config as it is. The agent needs [Handler].
//
// In a streaming run, reads start while the response streams. Nothing starts early
// with Handlers, Middlewares or a ShouldRetry function: eino lets those change or
// reject a response after its end, and nothing says which of them do. A call of one of
// ADK's own tools, such as an agent, and the calls after it also wait for the end.
func NewChatModelAgent[M adk.MessageType](ctx context.Context, config *adk.TypedChatModelAgentConfig[M], opts *batch.Options) (adk.TypedResumableAgent[M], error) {
	if config == nil {
		return nil, errNilConfig
	}
	if _, err := toolOptions(nil); err != nil {
		return nil, err
	}
	c := *config
	s, err := schedule(&c.ToolsConfig.ToolsNodeConfig, opts)
	if err != nil {
		return nil, err
	}
	w := &watcher{scheduler: s, nodeKey: "ToolNode", routed: true}
	mayChange := len(c.Handlers) > 0 || len(c.Middlewares) > 0 || c.ModelRetryConfig != nil && c.ModelRetryConfig.ShouldRetry != nil //nolint:staticcheck // hosts may still set Middlewares
	early := c.Model != nil && !mayChange
	if early {
		c.Model = watchedModel[M]{c.Model, w}
	}
	inner, err := adk.NewTypedChatModelAgent(ctx, &c)
	if err != nil {
		return nil, err
	}
	if early {
		if w.node, err = copyNode(ctx, inner, c.ToolsConfig.ToolsNodeConfig); err != nil {
			return nil, err
		}
	}
	return chatModelAgent[M]{inner, w}, nil
}

// copyNode returns a node like the one that agent builds from config. ADK adds a
// middleware at each end. The outer one reports a result, which is for the real node
// to do. The inner one ends a tool's stream at CancelImmediate, which would else wait for it.
func copyNode(ctx context.Context, agent any, config compose.ToolsNodeConfig) (*compose.ToolsNode, error) {
	built, err := field[adk.ToolsConfig](agent, "toolsConfig")
	if err != nil {
		return nil, err
	}
	if len(built.ToolCallMiddlewares) != len(config.ToolCallMiddlewares)+2 {
		return nil, errors.New("einobatch: this version of eino is not supported: ADK adds other middlewares than expected")
	}
	config.ToolCallMiddlewares = built.ToolCallMiddlewares[1:]
	config.Tools = slices.DeleteFunc(slices.Clone(config.Tools), isFromADK)
	return compose.NewToolNode(ctx, &config)
}

// isFromADK reports whether t is one of the tools to which a run passes options of its own.
func isFromADK(t tool.BaseTool) bool {
	of := reflect.TypeOf(t)
	return of != nil && of.Kind() == reflect.Pointer && of.Elem().PkgPath() == reflect.TypeFor[adk.Runner]().PkgPath()
}

type chatModelAgent[M adk.MessageType] struct {
	*adk.TypedChatModelAgent[M]
	watcher *watcher
}

func (a chatModelAgent[M]) Run(ctx context.Context, input *adk.TypedAgentInput[M], opts ...adk.AgentRunOption) *adk.AsyncIterator[*adk.TypedAgentEvent[M]] {
	return a.TypedChatModelAgent.Run(a.begin(ctx, opts), input, opts...)
}

func (a chatModelAgent[M]) Resume(ctx context.Context, info *adk.ResumeInfo, opts ...adk.AgentRunOption) *adk.AsyncIterator[*adk.TypedAgentEvent[M]] {
	return a.TypedChatModelAgent.Resume(a.begin(ctx, opts), info, opts...)
}

func (a chatModelAgent[M]) begin(ctx context.Context, opts []adk.AgentRunOption) context.Context {
	a.watcher.scheduler.exec.NewPrompt()
	options, err := toolOptions(opts)
	if err != nil {
		return ctx // not reached, since NewChatModelAgent has tried it
	}
	return a.watcher.allow(ctx, []compose.ToolsNodeOption{compose.WithToolOption(options...)})
}

// toolOptions returns what a run passes to its tools. It applies the options as
// adk.GetImplSpecificOptions would, to a struct whose type is not exported.
func toolOptions(run []adk.AgentRunOption) ([]tool.Option, error) {
	const function = "implSpecificOptFn"
	sample, err := field[any](new(adk.WithToolOptions(nil)), function)
	if err != nil {
		return nil, err
	}
	settings := reflect.New(reflect.TypeOf(sample).In(0).Elem())
	for _, option := range run {
		if apply, _ := field[any](&option, function); reflect.TypeOf(apply) == reflect.TypeOf(sample) {
			reflect.ValueOf(apply).Call([]reflect.Value{settings})
		}
	}
	return field[[]tool.Option](settings.Interface(), "toolOptions")
}
