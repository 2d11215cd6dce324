package mcpbatch_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	mcpbatch "github.com/toolbatch/toolbatch/adapters/mcp"
	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/internal/adaptertest/relaytest"
)

// answered returns the result of a call to a server that answers with result.
func answered(t *testing.T, result *mcp.CallToolResult) batch.Result {
	server := newServer()
	server.AddTool(&mcp.Tool{Name: "tool", InputSchema: anyObject}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return result, nil
	})
	return executor(t, load(t, connect(t, server), mcpbatch.Options{}), nil).Run(t.Context(), relaytest.Calls("tool"))[0]
}

func TestStructuredContentIsAddedUnlessTheTextHasIt(t *testing.T) {
	const books = `{"books":["A & B","C"],"n":2}`
	for _, c := range []struct {
		texts      []string
		structured string
		added      bool
	}{
		{[]string{"Found 2 books."}, books, true},
		{[]string{`{"n":2}`}, books, true},
		{[]string{"2 books"}, `{"n":2}`, true},
		{[]string{"None."}, `{"books":[]}`, true},
		{[]string{"A"}, `{"result":["A","B"]}`, true},
		{[]string{books}, books, false},
		{[]string{"Found:\n```json\n{\n  \"n\": 2,\n  \"books\": [\"A \\u0026 B\", \"C\"]\n}\n```"}, books, false},
		{[]string{"line\n{"}, `{"content":"line\n{"}`, false},
		{[]string{"7"}, `{"result":7}`, false},
		{[]string{"A", `{"b": 1}`}, `{"result":["A",{"b":1}]}`, false},
		{[]string{"done"}, `null`, false},
	} {
		result := &mcp.CallToolResult{StructuredContent: json.RawMessage(c.structured)}
		for _, text := range c.texts {
			result.Content = append(result.Content, &mcp.TextContent{Text: text})
		}
		want := strings.Join(c.texts, "\n")
		if c.added {
			want += "\n" + c.structured
		}
		assert.Equal(t, want, answered(t, result).Text())
	}
	blank := &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{}}, StructuredContent: json.RawMessage(books)}
	assert.Equal(t, books, answered(t, blank).Text())
}

func TestAPictureIsNotRepeatedAsText(t *testing.T) {
	result := answered(t, &mcp.CallToolResult{
		Content:           []mcp.Content{&mcp.ImageContent{MIMEType: "image/png", Data: []byte{1}}},
		StructuredContent: json.RawMessage(`{"shots":[{"data":"AQ==","width":7}]}`),
	})
	assert.Equal(t, `{"shots":[{"data":"[attached]","width":7}]}`, result.Text())
}

func TestAHugeResultStaysWithinTheBudget(t *testing.T) {
	huge := "start" + strings.Repeat("x", 5<<20) + "end"
	for name, result := range map[string]*mcp.CallToolResult{
		"text":       {Content: []mcp.Content{&mcp.TextContent{Text: huge}}},
		"error":      {Content: []mcp.Content{&mcp.TextContent{Text: huge}}, IsError: true},
		"structured": {StructuredContent: map[string]string{"log": huge}},
	} {
		got := answered(t, result)
		assert.Less(t, len(got.Text()), 201_000, name)
		assert.True(t, strings.Contains(got.Text(), "start") && strings.Contains(got.Text(), "xend"), name)
		assert.GreaterOrEqual(t, len(got.Output.Text), len(huge), name)
	}
}

func TestProgressReachesItsOwnCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := newServer()
		server.AddTool(&mcp.Tool{Name: "Read", InputSchema: anyObject}, func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			token := request.Params.GetProgressToken()
			for _, step := range []*mcp.ProgressNotificationParams{
				{ProgressToken: token, Progress: 1, Total: 2, Message: string(request.Params.Arguments)},
				{ProgressToken: 7, Progress: 1, Message: "not ours"},
				{ProgressToken: token, Progress: 1.5},
			} {
				assert.NoError(t, request.Session.NotifyProgress(ctx, step))
				time.Sleep(delay)
			}
			return new(mcp.CallToolResult), nil
		})
		shown := map[string]string{}
		exec := executor(t, load(t, connect(t, server), mcpbatch.Options{Tools: map[string]batch.Tool{"Read": paths["Read"]}}), func(o *batch.Options) {
			o.OnEvent = func(e batch.Event) {
				if e.Type == batch.EventProgress {
					shown[e.Call.ID] += e.Text
				}
			}
		})
		require.NoError(t, exec.Run(t.Context(), relaytest.Calls("Read a", "Read b"))[0].Err)
		assert.Equal(t, map[string]string{"0": "1/2 {\"path\":\"a\"}\n1.5\n", "1": "1/2 {\"path\":\"b\"}\n1.5\n"}, shown)
	})
}
