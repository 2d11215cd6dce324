package mcpbatch_test

import (
	"context"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	mcpbatch "github.com/toolbatch/toolbatch/adapters/mcp"
	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/internal/adaptertest/relaytest"
)

// BenchmarkCost compares a batch with a loop over CallTool, on a server in this process.
func BenchmarkCost(b *testing.B) {
	server := newServer()
	for name := range paths {
		addTool(server, name, false, func(context.Context, string) (string, error) { return "ok", nil })
	}
	relaytest.BenchmarkSizes(b, func(b *testing.B, calls []batch.Call, adapted bool) func() {
		session := connect(b, server)
		if adapted {
			exec := executor(b, load(b, session, mcpbatch.Options{Tools: paths}), nil)
			return func() { require.NoError(b, exec.Run(b.Context(), calls)[1].Err) }
		}
		return func() {
			for _, call := range calls {
				_, err := session.CallTool(b.Context(), &mcp.CallToolParams{Name: call.Name, Arguments: call.Args})
				require.NoError(b, err)
			}
		}
	})
}
