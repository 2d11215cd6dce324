package einobatch_test

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/schema"
	"github.com/cloudwego/eino/schema/claude"
	"github.com/cloudwego/eino/schema/gemini"
	"github.com/cloudwego/eino/schema/openai"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	einobatch "github.com/toolbatch/toolbatch/adapters/eino"
	"github.com/toolbatch/toolbatch/internal/adaptertest/relaytest"
)

const (
	wholeArgs = `{"path":"a","text":"2"}`
	halfArgs  = `{"path":"a","text":"2`
	cutOff    = "not run: the response was cut off"
)

// repairing returns a config whose handler closes arguments, as hosts' handlers do.
func repairing(t *testing.T, kind string, files *relaytest.Files) compose.ToolsNodeConfig {
	config := toolsOf(kind, files.Run)
	config.ToolArgumentsHandler = func(_ context.Context, _, arguments string) (string, error) {
		return strings.TrimSuffix(arguments, `"}`) + `"}`, nil
	}
	config.UnknownToolsHandler = files.Run
	return schedule(t, config, nil)
}

func TestResponseThatStopsInsideACallRunsNothing(t *testing.T) {
	everywhere(t, func(t *testing.T, run loop, kind string) {
		files, calls := newFiles(), relaytest.Calls("Edit a 1", "Edit")
		calls[1].Args = []byte(halfArgs)
		got, err := run(t.Context(), repairing(t, kind, files), calls)
		require.NoError(t, err)
		assert.Equal(t, 2, strings.Count(got, cutOff), got)
		assert.Empty(t, files.Text("a"))
	})
}

func TestFinishReasonSaysWhetherAResponseWasCutOff(t *testing.T) {
	for _, c := range []struct{ reason, last, want string }{
		{"length", wholeArgs, ""}, {"MAX_TOKENS", wholeArgs, ""}, {"content_filter", wholeArgs, ""},
		{"PROHIBITED_CONTENT", wholeArgs, ""}, {"MALFORMED_FUNCTION_CALL", wholeArgs, ""}, {"some new reason", wholeArgs, ""},
		{"STOP", wholeArgs, "12"}, {"tool_use", wholeArgs, "12"}, {"null", wholeArgs, "12"}, {"null", halfArgs, ""},
		{"tool_calls", halfArgs, "12"}, // a slip of the model's, which the host may repair
	} {
		synctest.Test(t, func(t *testing.T) {
			files, calls := newFiles(), relaytest.Calls("Edit a 1", "cat a", "Edit")
			calls[2].Args = []byte(c.last)
			node, err := compose.NewToolNode(t.Context(), new(repairing(t, "invokable", files)))
			require.NoError(t, err)
			message := response(calls)
			message.ResponseMeta = &schema.ResponseMeta{FinishReason: c.reason}
			results, err := node.Invoke(einobatch.WithResponse(t.Context(), message), message)
			require.NoError(t, err)
			assert.Equal(t, c.want, files.Text("a"), c.reason)
			assert.Equal(t, c.want == "", strings.Count(summary(results), cutOff) == 3, c.reason)
		})
	}
}

func TestAgenticMessageHasAFinishReasonToo(t *testing.T) {
	type chat struct {
		FinishReason string `json:"finish_reason"`
	}
	for want, metas := range map[string][]schema.AgenticResponseMeta{
		"": {
			{ClaudeExtension: &claude.ResponseMetaExtension{StopReason: "max_tokens"}},
			{GeminiExtension: &gemini.ResponseMetaExtension{FinishReason: "PROHIBITED_CONTENT"}},
			{OpenAIExtension: &openai.ResponseMetaExtension{Status: openai.ResponseStatusIncomplete}},
			{OpenAIExtension: &openai.ResponseMetaExtension{Status: openai.ResponseStatusInProgress}},
			{Extension: &chat{"length"}},
			{Extension: struct{ FinishReason string }{"length"}},
			{Extension: map[string]any{"status": "failed"}},
		},
		"12": {
			{},
			{ClaudeExtension: &claude.ResponseMetaExtension{StopReason: "tool_use"}},
			{GeminiExtension: &gemini.ResponseMetaExtension{FinishReason: "STOP"}},
			{OpenAIExtension: &openai.ResponseMetaExtension{Status: openai.ResponseStatusCompleted}},
			{Extension: &chat{"tool_calls"}},
			{Extension: 7},
		},
	} {
		for i, meta := range metas {
			files := new(relaytest.Files)
			node, err := compose.NewAgenticToolsNode(t.Context(), new(schedule(t, toolsOf("invokable", files.Run), nil)))
			require.NoError(t, err)
			chain, err := compose.NewChain[*schema.AgenticMessage, []*schema.AgenticMessage]().AppendAgenticToolsNode(node).Compile(t.Context())
			require.NoError(t, err)
			message := agentic(response(relaytest.EditEditRead()))
			message.ResponseMeta = &meta
			_, err = chain.Invoke(t.Context(), message, compose.WithCallbacks(einobatch.Handler()))
			require.NoError(t, err)
			assert.Equal(t, want, files.Text("a"), i)
		}
	}
}
