package mcpbatch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sync/semaphore"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/provider"
)

// Options say how to schedule one server's tools. With nil or the zero value,
// every tool is a barrier.
type Options struct {
	// Trusted makes a tool with readOnlyHint a read. Reads start while the
	// response streams and run beside each other, so set it only for a server
	// whose word you take. Nothing says what such a tool reads, so it is ordered
	// against every write of its batch, and locks as briefly as a search.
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
	// Rename, if set, gives the name to use for each of the server's names, or ""
	// to leave that tool out. Prefix is put before the result.
	Rename func(name string) string
}

// Load lists the tools of a connected session, through all pages. opts may be
// nil. The session stays the caller's to close. Load again when the server's
// list has changed.
//
// Names and schemas are made acceptable to model APIs by [provider.FitName] and
// [provider.FitSchema], so "files.read" becomes "files_read". If that name is not
// its alone, it also gets a hash. Calls, and so hooks, have the fitted name.
//
// It is an error if opts declares a tool that the server lacks or gives two tools
// one name, if the server lists a name twice, or if its list has more than 10,000
// tools, as many pages, or 16 MiB.
//
// In the set's results, Output.Value is the *mcp.CallToolResult, and one with
// IsError is also an error. When a call's context ends, the set tells the server
// and returns; the protocol does not say whether the server then stops. A declared
// write that an executor has sent first waits for its answer, for twice Grace.
func Load(ctx context.Context, session *mcp.ClientSession, opts *Options) (*Set, error) {
	s, err := load(ctx, session, cmp.Or(opts, new(Options)))
	if err != nil {
		return nil, fmt.Errorf("mcpbatch: %w", err)
	}
	return Join(s)
}

func load(ctx context.Context, session *mcp.ClientSession, opts *Options) (*server, error) {
	s := &server{session: session, declared: map[string]batch.Tool{}, ownNames: map[string]string{}}
	switch {
	case session == nil:
		return nil, errors.New("the session is nil")
	case opts.Limit < 0:
		return nil, fmt.Errorf("the limit is negative: %d", opts.Limit)
	case opts.Limit > 0:
		s.turns = semaphore.NewWeighted(int64(opts.Limit))
	}
	tools, err := listTools(ctx, session)
	if err != nil {
		return nil, err
	}
	if err := opts.check(tools); err != nil {
		return nil, err
	}
	offers, err := opts.offers(tools)
	if err != nil {
		return nil, err
	}
	for _, o := range offers {
		s.definitions = append(s.definitions, batch.Definition{Name: o.name, Description: o.tool.Description, Schema: schemaOf(o.tool)})
		s.declared[o.name], s.ownNames[o.name] = opts.declare(o.tool), o.tool.Name
	}
	return s, nil
}

func (o *Options) check(tools []*mcp.Tool) error {
	listed := map[string]bool{}
	for _, tool := range tools {
		if listed[tool.Name] {
			return fmt.Errorf("the server lists the tool %q twice", tool.Name)
		}
		listed[tool.Name] = true
	}
	for _, name := range slices.Sorted(maps.Keys(o.Tools)) {
		if !listed[name] {
			return fmt.Errorf("the options declare %q, but the server has no such tool", name)
		}
	}
	return nil
}

// schemaOf takes a schema that is not an object for none, so that one bad tool
// does not cost the others. The server checks the arguments anyway.
func schemaOf(tool *mcp.Tool) json.RawMessage {
	schema, err := provider.FitSchema([]byte(encode(tool.InputSchema)))
	if err != nil {
		schema, _ = provider.FitSchema(nil)
	}
	return schema
}

// declare returns nil for a tool whose effects are unknown, so that even calls
// that are apart from files wait for it.
func (o *Options) declare(tool *mcp.Tool) batch.Tool {
	if declared, ok := o.Tools[tool.Name]; ok {
		return declared
	}
	if o.Trusted && tool.Annotations != nil && tool.Annotations.ReadOnlyHint {
		return batch.ReadOnly(readsAnything)
	}
	return nil
}

func readsAnything(batch.Call) (batch.Access, error) {
	return batch.Access{Kind: batch.KindRead, Search: true}, nil
}
