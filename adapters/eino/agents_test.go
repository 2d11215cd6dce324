package einobatch_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cloudwego/eino/adk"
	"github.com/cloudwego/eino/components/model"
	"github.com/cloudwego/eino/components/tool"
	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/flow/agent"
	"github.com/cloudwego/eino/flow/agent/react"
	"github.com/cloudwego/eino/schema"

	einobatch "github.com/toolbatch/toolbatch/adapters/eino"
	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/internal/adaptertest/relaytest"
)

// slow is a script that streams each call in two chunks, and takes a second after each call.
type slow struct {
	script
	first, last *schema.Message // more chunks
	breaks      []error         // the first streams end in these
}

func (s *slow) WithTools([]*schema.ToolInfo) (model.ToolCallingChatModel, error) { return s, nil }

func (s *slow) Stream(ctx context.Context, input []*schema.Message, _ ...model.Option) (*schema.StreamReader[*schema.Message], error) {
	if len(input) > 0 && input[len(input)-1].Role == schema.Tool {
		return s.script.Stream(ctx, input)
	}
	pause, end := schema.AssistantMessage("", nil), schema.AssistantMessage("", nil)
	var chunks []*schema.Message
	if s.first != nil {
		chunks = append(chunks, s.first)
	}
	for _, call := range response(s.script).ToolCalls {
		rest := schema.ToolCall{Index: call.Index, Function: schema.FunctionCall{Arguments: call.Function.Arguments[5:]}}
		call.Function.Arguments = call.Function.Arguments[:5]
		chunks = append(chunks, schema.AssistantMessage("", []schema.ToolCall{call}), schema.AssistantMessage("", []schema.ToolCall{rest}), pause)
	}
	if s.last != nil {
		chunks = append(chunks, s.last)
	}
	var failure error
	if len(s.breaks) > 0 {
		failure, s.breaks = s.breaks[0], s.breaks[1:]
	}
	return schema.StreamReaderWithConvert(schema.StreamReaderFromArray(append(chunks, end)), func(chunk *schema.Message) (*schema.Message, error) {
		switch chunk {
		case pause:
			time.Sleep(time.Second)
		case end:
			return chunk, failure
		}
		return chunk, nil
	}), nil
}

// A trial is a streaming run of one of the adapter's agents.
type trial struct {
	model       *slow
	log         *relaytest.Log
	config      compose.ToolsNodeConfig
	opts        *batch.Options
	toolOptions []tool.Option
}

func newTrial(t *testing.T, kind string, lines ...string) *trial {
	log := relaytest.NewLog(time.Millisecond)
	return &trial{model: &slow{script: relaytest.Calls(lines...)}, log: log, config: toolsOf(kind, log.Run), opts: log.Options(t)}
}

func (x *trial) react(ctx context.Context, config react.AgentConfig, opts ...agent.AgentOption) (string, error) {
	config.ToolCallingModel, config.ToolsConfig = x.model, x.config
	a, err := einobatch.NewReActAgent(ctx, &config, x.opts)
	if err != nil {
		return "", err
	}
	reader, err := a.Stream(ctx, prompt, append(opts, react.WithToolOptions(x.toolOptions...))...)
	if err != nil {
		return "", err
	}
	return content(schema.ConcatMessageStream(reader))
}

func (x *trial) runner(ctx context.Context, config adk.ChatModelAgentConfig, checkpoints *store) (*adk.Runner, error) {
	config.Name, config.Model, config.ToolsConfig.ToolsNodeConfig = "test", x.model, x.config
	a, err := einobatch.NewChatModelAgent(ctx, &config, x.opts)
	return adk.NewRunner(ctx, adk.RunnerConfig{Agent: a, EnableStreaming: true, CheckPointStore: checkpoints}), err
}

func (x *trial) adk(ctx context.Context, config adk.ChatModelAgentConfig) (string, error) {
	runner, err := x.runner(ctx, config, new(store))
	if err != nil {
		return "", err
	}
	twice := adk.WithCallbacks(einobatch.Handler(), einobatch.Handler())
	answer, _, err := finish(runner.Run(ctx, prompt, twice, adk.WithToolOptions(x.toolOptions)))
	return answer, err
}

// inBothAgents runs f in a bubble for each agent.
func inBothAgents(t *testing.T, f func(t *testing.T, run func(*trial) (string, error))) {
	t.Run("react", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			f(t, func(x *trial) (string, error) { return x.react(t.Context(), react.AgentConfig{}) })
		})
	})
	t.Run("adk", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			f(t, func(x *trial) (string, error) { return x.adk(t.Context(), adk.ChatModelAgentConfig{}) })
		})
	})
}

// slowAgentic is slow for AgenticMessage. It answers with nothing.
type slowAgentic struct {
	model.AgenticModel
	*slow
}

func (s slowAgentic) Generate(context.Context, []*schema.AgenticMessage, ...model.Option) (*schema.AgenticMessage, error) {
	return agentic(new(schema.Message)), nil
}

func (s slowAgentic) Stream(ctx context.Context, input []*schema.AgenticMessage, _ ...model.Option) (*schema.StreamReader[*schema.AgenticMessage], error) {
	if len(input) > 1 {
		answer, err := s.Generate(ctx, input)
		return schema.StreamReaderFromArray([]*schema.AgenticMessage{answer}), err
	}
	reader, err := s.slow.Stream(ctx, nil)
	return schema.StreamReaderWithConvert(reader, func(chunk *schema.Message) (*schema.AgenticMessage, error) { return agentic(chunk), nil }), err
}
