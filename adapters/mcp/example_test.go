package mcpbatch_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	mcpbatch "github.com/toolbatch/toolbatch/adapters/mcp"
	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/tools"
)

func Example() {
	ctx := context.Background()
	// A server in this process. For one in another, use an mcp.CommandTransport.
	type input struct {
		City string `json:"city"`
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "weather"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "today", Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}},
		func(_ context.Context, _ *mcp.CallToolRequest, in input) (*mcp.CallToolResult, any, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "rain in " + in.City}}}, nil, nil
		})
	transport, serverTransport := mcp.NewInMemoryTransports()
	must(server.Connect(ctx, serverTransport, nil))
	session := must(mcp.NewClient(&mcp.Implementation{Name: "agent"}, nil).Connect(ctx, transport, nil))
	defer session.Close()
	local := must(tools.Open(".", nil))
	defer local.Close()

	remote := must(mcpbatch.Load(ctx, session, &mcpbatch.Options{Trusted: true, Prefix: "weather_"}))
	all := must(mcpbatch.Join(local, remote))
	exec := must(batch.New(all.Dispatch, all.Options()))

	// These three run at once.
	for _, result := range exec.Run(ctx, []batch.Call{
		{ID: "1", Name: "weather_today", Args: []byte(`{"city":"Bergen"}`)},
		{ID: "2", Name: "Glob", Args: []byte(`{"pattern":"go.mod"}`)},
		{ID: "3", Name: "weather_today", Args: []byte(`{"city":"Galway"}`)},
	}) {
		fmt.Println(strings.TrimSpace(result.Text()))
	}
	// Output:
	// rain in Bergen
	// go.mod
	// rain in Galway
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
