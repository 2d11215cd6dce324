package fantasybatch_test

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"charm.land/fantasy"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	fantasybatch "github.com/toolbatch/toolbatch/adapters/fantasy"
	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/internal/adaptertest/relaytest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const delay = 20 * time.Millisecond

// noFinish makes a stream end without its last part.
const noFinish fantasy.FinishReason = "none"

// script is a model that makes its calls, and then answers with their results.
type script struct {
	fantasy.LanguageModel
	calls  []batch.Call
	reason fantasy.FinishReason // in place of tool-calls
	breaks []error              // each of the first streams has one more call, and ends in one of these
}

func (s *script) Generate(_ context.Context, call fantasy.Call) (*fantasy.Response, error) {
	if last := call.Prompt[len(call.Prompt)-1]; last.Role == fantasy.MessageRoleTool {
		return &fantasy.Response{Content: []fantasy.Content{fantasy.TextContent{Text: summary(last)}}, FinishReason: fantasy.FinishReasonStop}, nil
	}
	response := &fantasy.Response{FinishReason: cmp.Or(s.reason, fantasy.FinishReasonToolCalls)}
	for _, c := range s.calls {
		response.Content = append(response.Content, fantasy.ToolCallContent{
			ToolCallID: c.ID, ToolName: c.Name, Input: string(c.Args), ProviderExecuted: c.Name == "web_search",
		})
	}
	return response, nil
}

func (s *script) Stream(ctx context.Context, call fantasy.Call) (fantasy.StreamResponse, error) {
	response, err := s.Generate(ctx, call)
	parts := []fantasy.StreamPart{
		{Type: fantasy.StreamPartTypeTextStart},
		{Type: fantasy.StreamPartTypeTextDelta, Delta: response.Content.Text()},
		{Type: fantasy.StreamPartTypeTextEnd},
	}
	for _, c := range response.Content.ToolCalls() {
		parts = append(parts, fantasy.StreamPart{
			Type: fantasy.StreamPartTypeToolCall, ID: c.ToolCallID, ToolCallName: c.ToolName, ToolCallInput: c.Input, ProviderExecuted: c.ProviderExecuted,
		})
	}
	end := fantasy.StreamPart{Type: fantasy.StreamPartTypeFinish, FinishReason: response.FinishReason}
	if s.reason == noFinish {
		return slices.Values(parts), err
	}
	if len(s.breaks) > 0 {
		parts = append(parts, fantasy.StreamPart{Type: fantasy.StreamPartTypeToolCall, ToolCallName: "Edit", ToolCallInput: `{"path":"a","text":"stale"}`})
		end, s.breaks = fantasy.StreamPart{Type: fantasy.StreamPartTypeError, Error: s.breaks[0]}, s.breaks[1:]
	}
	return slices.Values(append(parts, end)), err
}

// summary joins the results in a message, with "!" before an error.
func summary(message fantasy.Message) string {
	var texts []string
	for _, part := range message.Content {
		switch output := part.(fantasy.ToolResultPart).Output.(type) {
		case fantasy.ToolResultOutputContentText:
			texts = append(texts, output.Text)
		case fantasy.ToolResultOutputContentError:
			texts = append(texts, "!"+output.Error.Error())
		case fantasy.ToolResultOutputContentMedia:
			texts = append(texts, output.Text+output.MediaType)
		}
	}
	return strings.Join(texts, "|")
}

type toolFunc = func(context.Context, fantasy.ToolCall) (fantasy.ToolResponse, error)

// toolsOf returns Read and Edit, which require a path.
func toolsOf(parallel bool, run toolFunc) (tools []fantasy.AgentTool) {
	newTool := fantasy.NewAgentTool[arguments]
	if parallel {
		newTool = fantasy.NewParallelAgentTool[arguments]
	}
	for _, name := range []string{"Read", "Edit"} {
		tools = append(tools, newTool(name, "", func(ctx context.Context, _ arguments, call fantasy.ToolCall) (fantasy.ToolResponse, error) {
			return run(ctx, call)
		}))
	}
	return tools
}

type arguments struct {
	Path json.RawMessage `json:"path"`
}

// A runner is a relaytest.Files or a relaytest.Log.
type runner interface {
	Run(ctx context.Context, name, arguments string) (string, error)
}

func on(files runner) toolFunc {
	return func(ctx context.Context, call fantasy.ToolCall) (fantasy.ToolResponse, error) {
		text, err := files.Run(ctx, call.Name, call.Input)
		return fantasy.NewTextResponse(text), err
	}
}

func newFiles() *relaytest.Files { return &relaytest.Files{Delay: delay} }

func newAgent(tb testing.TB, calls []batch.Call, run toolFunc, opts *batch.Options, agentOpts ...fantasy.AgentOption) fantasy.Agent {
	if opts == nil {
		opts = relaytest.Options(tb)
	}
	agent, err := fantasybatch.NewAgent(&script{calls: calls}, opts, append(agentOpts, fantasy.WithTools(toolsOf(true, run)...))...)
	require.NoError(tb, err)
	return agent
}

// A mode is Generate or Stream.
type mode func(context.Context, fantasy.Agent, fantasy.PrepareStepFunction) (*fantasy.AgentResult, error)

var modes = map[string]mode{
	"Generate": func(ctx context.Context, agent fantasy.Agent, prepare fantasy.PrepareStepFunction) (*fantasy.AgentResult, error) {
		return agent.Generate(ctx, fantasy.AgentCall{Prompt: "go", PrepareStep: prepare})
	},
	"Stream": func(ctx context.Context, agent fantasy.Agent, prepare fantasy.PrepareStepFunction) (*fantasy.AgentResult, error) {
		return agent.Stream(ctx, fantasy.AgentStreamCall{Prompt: "go", PrepareStep: prepare})
	},
}

// answer returns the summary of the results that the model saw.
func (m mode) answer(t *testing.T, agent fantasy.Agent) string {
	result, err := m(t.Context(), agent, nil)
	require.NoError(t, err)
	return result.Response.Content.Text()
}

func inBothModes(t *testing.T, f func(*testing.T, mode)) {
	for name, m := range modes {
		t.Run(name, func(t *testing.T) { synctest.Test(t, func(t *testing.T) { f(t, m) }) })
	}
}
