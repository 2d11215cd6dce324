package mcpbatch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	maxTools     = 10_000 // and as many pages
	maxListBytes = 16 << 20
)

// listTools pages by itself, because the SDK's iterator follows a cycle of cursors for ever.
func listTools(ctx context.Context, session *mcp.ClientSession) ([]*mcp.Tool, error) {
	if hello := session.InitializeResult(); hello != nil && hello.Capabilities != nil && hello.Capabilities.Tools == nil {
		return nil, nil
	}
	var tools []*mcp.Tool
	size := 0
	seen := map[string]bool{}
	for cursor := ""; !seen[cursor]; {
		seen[cursor] = true
		page, err := session.ListTools(ctx, &mcp.ListToolsParams{Cursor: cursor})
		if err != nil {
			return nil, fmt.Errorf("listing the tools: %w", err)
		}
		text, err := json.Marshal(page)
		if err != nil {
			return nil, fmt.Errorf("listing the tools: %w", err)
		}
		tools, size, cursor = append(tools, page.Tools...), size+len(text), page.NextCursor
		switch {
		case max(len(tools), len(seen)) > maxTools:
			return nil, fmt.Errorf("the server's list is over the limit of %d tools or pages", maxTools)
		case size > maxListBytes:
			return nil, fmt.Errorf("the server's list is over the limit of %d MiB", maxListBytes>>20)
		case cursor == "":
			return tools, nil
		}
	}
	return nil, errors.New("the server's list of tools never ends: it repeats a cursor")
}
