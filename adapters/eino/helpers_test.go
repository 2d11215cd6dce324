package einobatch_test

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cloudwego/eino/adk"
	"github.com/cloudwego/eino/components/model"
	"github.com/cloudwego/eino/components/tool"
	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/flow/agent"
	"github.com/cloudwego/eino/flow/agent/react"
	"github.com/cloudwego/eino/schema"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	einobatch "github.com/toolbatch/toolbatch/adapters/eino"
	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/internal/adaptertest/relaytest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const delay = 20 * time.Millisecond

func response(calls []batch.Call) *schema.Message {
	message := schema.AssistantMessage("", nil)
	for i, call := range calls {
		function := schema.FunctionCall{Name: call.Name, Arguments: string(call.Args)}
		message.ToolCalls = append(message.ToolCalls, schema.ToolCall{Index: &i, ID: call.ID, Function: function})
	}
	return message
}

func agentic(message *schema.Message) *schema.AgenticMessage {
	converted := &schema.AgenticMessage{Role: schema.AgenticRoleTypeAssistant}
	for _, call := range message.ToolCalls {
		block := schema.NewContentBlock(&schema.FunctionToolCall{CallID: call.ID, Name: call.Function.Name, Arguments: call.Function.Arguments})
		block.StreamingMeta = &schema.StreamingMeta{Index: *call.Index}
		converted.ContentBlocks = append(converted.ContentBlocks, block)
	}
	return converted
}

// script is a model that makes its calls, and then answers with their results.
type script []batch.Call

func (s script) Generate(_ context.Context, input []*schema.Message, _ ...model.Option) (*schema.Message, error) {
	if input[len(input)-1].Role != schema.Tool {
		return response(s), nil
	}
	return schema.AssistantMessage(summary(input[len(input)-len(s):]), nil), nil
}

func (s script) Stream(ctx context.Context, input []*schema.Message, _ ...model.Option) (*schema.StreamReader[*schema.Message], error) {
	message, err := s.Generate(ctx, input)
	return schema.StreamReaderFromArray([]*schema.Message{message}), err
}

func (s script) WithTools([]*schema.ToolInfo) (model.ToolCallingChatModel, error) { return s, nil }

func summary(results []*schema.Message) string {
	texts := make([]string, len(results))
	for i, result := range results {
		texts[i] = result.Content
		for _, part := range result.UserInputMultiContent {
			texts[i] += part.Text
		}
	}
	return strings.Join(texts, "|")
}

type runFunc = func(ctx context.Context, name, arguments string) (string, error)

// A fake is the part that eino's four kinds of tool have in common.
type fake struct {
	name string
	run  runFunc
}

type (
	invokable          struct{ fake }
	streamable         struct{ fake }
	enhancedInvokable  struct{ fake }
	enhancedStreamable struct{ fake }
)

var kinds = map[string]func(fake) tool.BaseTool{
	"invokable":           func(f fake) tool.BaseTool { return invokable{f} },
	"streamable":          func(f fake) tool.BaseTool { return streamable{f} },
	"enhanced invokable":  func(f fake) tool.BaseTool { return enhancedInvokable{f} },
	"enhanced streamable": func(f fake) tool.BaseTool { return enhancedStreamable{f} },
}

func (f fake) Info(context.Context) (*schema.ToolInfo, error) {
	return &schema.ToolInfo{Name: f.name}, nil
}

func (f invokable) InvokableRun(ctx context.Context, arguments string, _ ...tool.Option) (string, error) {
	return f.run(ctx, f.name, arguments)
}

// StreamableRun has its effect only after it has sent a first chunk, which is empty.
func (f streamable) StreamableRun(ctx context.Context, arguments string, _ ...tool.Option) (*schema.StreamReader[string], error) {
	reader, writer := schema.Pipe[string](0)
	go func() {
		defer writer.Close()
		writer.Send("", nil)
		writer.Send(f.run(ctx, f.name, arguments))
	}()
	return reader, nil
}

func textResult(text string) (*schema.ToolResult, error) {
	return &schema.ToolResult{Parts: []schema.ToolOutputPart{{Type: schema.ToolPartTypeText, Text: text}}}, nil
}

func (f enhancedInvokable) InvokableRun(ctx context.Context, argument *schema.ToolArgument, _ ...tool.Option) (*schema.ToolResult, error) {
	text, err := f.run(ctx, f.name, argument.Text)
	if err != nil {
		return nil, err
	}
	return textResult(text)
}

func (f enhancedStreamable) StreamableRun(ctx context.Context, argument *schema.ToolArgument, _ ...tool.Option) (*schema.StreamReader[*schema.ToolResult], error) {
	reader, err := streamable(f).StreamableRun(ctx, argument.Text)
	return schema.StreamReaderWithConvert(reader, textResult), err
}

// toolsOf returns a config with the tools Read and Edit.
func toolsOf(kind string, run runFunc) compose.ToolsNodeConfig {
	return compose.ToolsNodeConfig{Tools: []tool.BaseTool{kinds[kind](fake{"Read", run}), kinds[kind](fake{"Edit", run})}}
}

func newFiles() *relaytest.Files { return &relaytest.Files{Delay: delay} }

func schedule(tb testing.TB, config compose.ToolsNodeConfig, opts *batch.Options) compose.ToolsNodeConfig {
	if opts == nil {
		opts = relaytest.Options(tb)
	}
	require.NoError(tb, einobatch.Schedule(&config, opts))
	return config
}

// A loop runs the calls through one of eino's ways to run tools, and returns the summary of their results.
type loop func(ctx context.Context, config compose.ToolsNodeConfig, calls []batch.Call) (string, error)

var loops = map[string]loop{
	"node": runNode, "react": reactLoop(false), "react stream": reactLoop(true), "adk": adkLoop(false), "adk stream": adkLoop(true),
}

var prompt = []*schema.Message{schema.UserMessage("go")}

func runNode(ctx context.Context, config compose.ToolsNodeConfig, calls []batch.Call) (string, error) {
	node, err := compose.NewToolNode(ctx, &config)
	if err != nil {
		return "", err
	}
	message := response(calls)
	results, err := node.Invoke(einobatch.WithResponse(ctx, message), message)
	return summary(results), err
}

func reactLoop(streaming bool) loop {
	return func(ctx context.Context, config compose.ToolsNodeConfig, calls []batch.Call) (string, error) {
		a, err := react.NewAgent(ctx, &react.AgentConfig{ToolCallingModel: script(calls), ToolsConfig: config})
		if err != nil {
			return "", err
		}
		watch := agent.WithComposeOptions(compose.WithCallbacks(einobatch.Handler()))
		if !streaming {
			return content(a.Generate(ctx, prompt, watch))
		}
		reader, err := a.Stream(ctx, prompt, watch)
		if err != nil {
			return "", err
		}
		return content(schema.ConcatMessageStream(reader))
	}
}

func content(message *schema.Message, err error) (string, error) {
	if err != nil {
		return "", err
	}
	return message.Content, nil
}

func newRunner(ctx context.Context, config compose.ToolsNodeConfig, calls []batch.Call, streaming bool) (*adk.Runner, error) {
	a, err := adk.NewChatModelAgent(ctx, &adk.ChatModelAgentConfig{
		Name: "test", Description: "test", Model: script(calls), ToolsConfig: adk.ToolsConfig{ToolsNodeConfig: config},
	})
	return adk.NewRunner(ctx, adk.RunnerConfig{Agent: a, EnableStreaming: streaming, CheckPointStore: new(store)}), err
}

func adkLoop(streaming bool) loop {
	return func(ctx context.Context, config compose.ToolsNodeConfig, calls []batch.Call) (string, error) {
		runner, err := newRunner(ctx, config, calls, streaming)
		if err != nil {
			return "", err
		}
		answer, _, err := finish(runner.Run(ctx, prompt, adk.WithCallbacks(einobatch.Handler())))
		return answer, err
	}
}

// finish returns a run's last message, or its interrupts.
func finish(events *adk.AsyncIterator[*adk.AgentEvent]) (answer string, interrupts []*adk.InterruptCtx, err error) {
	// Two readers of one of eino's streams wait on a mutex, which stops a bubble's clock.
	var all []*adk.AgentEvent
	for event, ok := events.Next(); ok; event, ok = events.Next() {
		all = append(all, event)
	}
	for _, event := range all {
		var failure error
		if output := event.Output; output != nil && output.MessageOutput.IsStreaming {
			answer, failure = content(schema.ConcatMessageStream(output.MessageOutput.MessageStream))
		} else if output != nil {
			answer = output.MessageOutput.Message.Content
		}
		if event.Action != nil && event.Action.Interrupted != nil {
			interrupts = event.Action.Interrupted.InterruptContexts
		}
		err = errors.Join(err, event.Err, failure)
	}
	return answer, interrupts, err
}

type store struct{ checkpoints sync.Map }

func (s *store) Get(_ context.Context, id string) ([]byte, bool, error) {
	value, ok := s.checkpoints.Load(id)
	data, _ := value.([]byte)
	return data, ok, nil
}

func (s *store) Set(_ context.Context, id string, data []byte) error {
	s.checkpoints.Store(id, data)
	return nil
}

func readAll[T any](tb testing.TB, reader *schema.StreamReader[T], each func(T)) {
	defer reader.Close()
	for {
		chunk, err := reader.Recv()
		if errors.Is(err, io.EOF) {
			return
		}
		require.NoError(tb, err)
		each(chunk)
	}
}
