package mcpbatch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolbatch/toolbatch/batch"
)

// maxTools bounds the tools of a server and the pages of its list.
const maxTools = 10_000

// Options say how to schedule one server's tools. With nil or the zero value,
// every tool is a barrier.
type Options struct {
	// Trusted makes a tool with readOnlyHint a read. Reads start while the
	// response streams and run beside each other, so set it only for a server
	// whose word you take. Nothing says what such a tool reads, so it is ordered
	// against every write of its batch, and takes no lock.
	Trusted bool
	// Tools declares the server's tools, by their names on the server, in place
	// of any hint. Paths are resolved from the executor's Root, which must be
	// where the server resolves them too.
	Tools map[string]batch.Tool
	// Limit is the number of calls that the set sends at once, over all
	// executors. Zero is no limit. A call that waits for it holds no slot.
	Limit int
	// Prefix is put before each tool's name, and taken off for the server.
	Prefix string
}

// Load lists the tools of a connected session, through all pages. opts may be
// nil. The session stays the caller's to close. Load again when the server's
// list has changed.
//
// It is an error if opts declares a tool that the server lacks, if the server
// lists a name twice, or if it has more than 10,000 tools or pages.
func Load(ctx context.Context, session *mcp.ClientSession, opts *Options) (*Set, error) {
	if opts == nil {
		opts = new(Options)
	}
	set, err := load(ctx, session, opts)
	if err != nil {
		return nil, fmt.Errorf("mcpbatch: %w", err)
	}
	return set, nil
}

func load(ctx context.Context, session *mcp.ClientSession, opts *Options) (*Set, error) {
	server, err := newServer(session, opts)
	if err != nil {
		return nil, err
	}
	tools, err := listTools(ctx, session)
	if err != nil {
		return nil, err
	}
	set := &Set{opts: batch.Options{Tools: make(map[string]batch.Tool, len(tools))}}
	for _, tool := range tools {
		name := opts.Prefix + tool.Name
		if set.dispatchers[name] != nil {
			return nil, fmt.Errorf("the server lists the tool %q twice", tool.Name)
		}
		schema := json.RawMessage(`{"type":"object"}`)
		if tool.InputSchema != nil {
			if schema, err = json.Marshal(tool.InputSchema); err != nil {
				return nil, fmt.Errorf("the schema of %q: %w", tool.Name, err)
			}
		}
		set.add(batch.Definition{Name: name, Description: tool.Description, Schema: schema}, server.dispatch)
		set.opts.Tools[name] = opts.declare(tool)
	}
	for _, name := range slices.Sorted(maps.Keys(opts.Tools)) {
		if set.dispatchers[opts.Prefix+name] == nil {
			return nil, fmt.Errorf("the options declare %q, but the server has no such tool", name)
		}
	}
	return set, nil
}

func (o *Options) declare(tool *mcp.Tool) batch.Tool {
	if declared, ok := o.Tools[tool.Name]; ok {
		return declared
	}
	if o.Trusted && tool.Annotations != nil && tool.Annotations.ReadOnlyHint {
		return readsAnything
	}
	return nil
}

func readsAnything(batch.Call) (batch.Access, error) {
	return batch.Access{Kind: batch.KindRead, Search: true}, nil
}

// listTools pages by itself, because the SDK's iterator follows a cycle of cursors for ever.
func listTools(ctx context.Context, session *mcp.ClientSession) ([]*mcp.Tool, error) {
	if hello := session.InitializeResult(); hello != nil && hello.Capabilities != nil && hello.Capabilities.Tools == nil {
		return nil, nil
	}
	var tools []*mcp.Tool
	seen := map[string]bool{}
	for cursor := ""; !seen[cursor]; {
		seen[cursor] = true
		page, err := session.ListTools(ctx, &mcp.ListToolsParams{Cursor: cursor})
		if err != nil {
			return nil, fmt.Errorf("listing the tools: %w", err)
		}
		if tools = append(tools, page.Tools...); max(len(tools), len(seen)) > maxTools {
			return nil, fmt.Errorf("the server's list is over the limit of %d tools or pages", maxTools)
		}
		if cursor = page.NextCursor; cursor == "" {
			return tools, nil
		}
	}
	return nil, errors.New("the server's list of tools never ends: it repeats a cursor")
}
