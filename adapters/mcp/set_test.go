package mcpbatch_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	mcpbatch "github.com/toolbatch/toolbatch/adapters/mcp"
	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/tools"
)

func openLocal(t *testing.T) *tools.Set {
	local, err := tools.Open(t.TempDir(), nil)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, local.Close()) })
	return local
}

func TestServersAndLocalToolsShareOneOrder(t *testing.T) {
	local, server := openLocal(t), newServer()
	addTool(server, "peek", true, func(context.Context, string) (string, error) {
		text, err := os.ReadFile(filepath.Join(local.Options().Root, "a"))
		return string(text), err
	})
	addTool(server, "Task", false, nil)
	session := connect(t, server)
	set, err := mcpbatch.Join(load(t, session, mcpbatch.Options{Trusted: true}), local, load(t, session, mcpbatch.Options{Prefix: "other_"}))
	require.NoError(t, err)
	assert.Subset(t, names(set), []string{"peek", "Read", "other_peek"})
	opts := set.Options()
	assert.Equal(t, local.Options().Root, opts.Root)
	assert.Nil(t, opts.Tools["Task"], "a server's tool does not get the local declaration for its name")

	opts.Policy = batch.Paths
	exec, err := batch.New(set.Dispatch, opts)
	require.NoError(t, err)
	results := exec.Run(t.Context(), []batch.Call{
		{Name: "Write", Args: []byte(`{"file_path":"a","content":"new"}`)}, {Name: "peek"}, {Name: "other_peek"}, {Name: "nope"},
	})
	require.NoError(t, results[0].Err)
	assert.Equal(t, []string{"new", "new", `there is no tool named "nope"`}, texts(results[1:]))
}

func TestArgumentsReachTheServerUnchanged(t *testing.T) {
	server := newServer()
	addTool(server, "echo", false, func(_ context.Context, arguments string) (string, error) { return arguments, nil })
	set := load(t, connect(t, server), mcpbatch.Options{})
	const refused = "the arguments must be a valid JSON object"
	for args, want := range map[string]string{
		"": "{}", " null": "{}", `{"n":12345678901234567890}`: `{"n":12345678901234567890}`, "[]": refused, `{"a":"cut`: refused,
	} {
		output, err := set.Dispatch(t.Context(), batch.Call{Name: "echo", Args: []byte(args)})
		assert.Equal(t, want, batch.Result{Output: output, Err: err}.Text())
	}
}

func TestResultsBecomeTextAndMedia(t *testing.T) {
	text := func(s string) mcp.Content { return &mcp.TextContent{Text: s} }
	for name, c := range map[string]struct {
		result mcp.CallToolResult
		text   string
		media  []batch.Media
	}{
		"empty":                {},
		"text":                 {result: mcp.CallToolResult{Content: []mcp.Content{text("a"), text("b")}}, text: "a\nb"},
		"structured":           {result: mcp.CallToolResult{StructuredContent: map[string]uint64{"n": 1<<63 + 1}}, text: `{"n":9223372036854775809}`},
		"error":                {result: mcp.CallToolResult{Content: []mcp.Content{text("bad")}, IsError: true}, text: "bad"},
		"error without a text": {result: mcp.CallToolResult{IsError: true}, text: "the tool failed and gave no reason"},
		"image that is also structured": {
			result: mcp.CallToolResult{Content: []mcp.Content{&mcp.ImageContent{MIMEType: "image/png", Data: []byte{1}}}, StructuredContent: map[string]string{"data": "AQ=="}},
			media:  []batch.Media{{MIMEType: "image/png", Data: []byte{1}}},
		},
		"media and resources": {
			result: mcp.CallToolResult{Content: []mcp.Content{
				&mcp.ImageContent{MIMEType: "image/png", Data: []byte{1}},
				&mcp.AudioContent{MIMEType: "audio/wav", Data: []byte{2}},
				&mcp.ResourceLink{Name: "n", URI: "file:///link"},
				&mcp.EmbeddedResource{Resource: &mcp.ResourceContents{URI: "file:///text", Text: "body"}},
				&mcp.EmbeddedResource{Resource: &mcp.ResourceContents{URI: "file:///blob", Blob: []byte{3}}},
			}},
			text:  "[resource n at file:///link]\n[resource at file:///text]\nbody\n[resource at file:///blob]",
			media: []batch.Media{{MIMEType: "image/png", Data: []byte{1}}, {MIMEType: "audio/wav", Data: []byte{2}}, {MIMEType: "application/octet-stream", Data: []byte{3}}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			server := newServer()
			server.AddTool(&mcp.Tool{Name: "tool", InputSchema: anyObject}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				return &c.result, nil
			})
			output, err := load(t, connect(t, server), mcpbatch.Options{}).Dispatch(t.Context(), batch.Call{Name: "tool"})
			assert.Equal(t, c.result.IsError, err != nil)
			assert.Equal(t, c.text, batch.Result{Output: output, Err: err}.Text())
			assert.Equal(t, c.media, output.Media)
			assert.IsType(t, new(mcp.CallToolResult), output.Value)
		})
	}
}
