package mcpbatch_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	mcpbatch "github.com/toolbatch/toolbatch/adapters/mcp"
	"github.com/toolbatch/toolbatch/batch"
)

// named returns a session whose tools answer with their names.
func named(t *testing.T, names ...string) *mcp.ClientSession {
	server := newServer()
	for _, name := range names {
		addTool(server, name, false, func(context.Context, string) (string, error) { return name, nil })
	}
	return connect(t, server)
}

// reached calls each tool, and returns the offered names by the server's.
func reached(t *testing.T, set *mcpbatch.Set) map[string]string {
	offered := map[string]string{}
	for _, name := range names(set) {
		assert.Regexp(t, `^[A-Za-z_][A-Za-z0-9_-]{0,63}$`, name)
		output, err := set.Dispatch(t.Context(), batch.Call{Name: name})
		require.NoError(t, err)
		offered[output.Text] = name
	}
	return offered
}

func TestEveryNameIsAcceptableAndLeadsBack(t *testing.T) {
	long := strings.Repeat("n", 127)
	own := []string{"files.read", "a.b", "a_b", "x.y_z", "x_y.z", "3d", long + "1", long + "2"}
	session := named(t, own...)
	for _, prefix := range []string{"", "my server/"} {
		assert.Len(t, reached(t, load(t, session, mcpbatch.Options{Prefix: prefix})), len(own))
	}
	set := load(t, session, mcpbatch.Options{Tools: map[string]batch.Tool{"files.read": batch.Reads("path")}})
	offered := reached(t, set)
	assert.Equal(t, "files_read", offered["files.read"])
	assert.Equal(t, "a_b", offered["a_b"])
	assert.NotNil(t, set.Options().Tools["files_read"])
}

func TestTheHostRenamesAndLeavesOut(t *testing.T) {
	set := load(t, named(t, "keep", "long.name", "drop"), mcpbatch.Options{
		Prefix: "p_",
		Rename: func(name string) string { return map[string]string{"keep": "keep", "long.name": "short"}[name] },
		Tools:  map[string]batch.Tool{"drop": batch.Reads("path")},
	})
	assert.Equal(t, map[string]string{"keep": "p_keep", "long.name": "p_short"}, reached(t, set))
	for _, name := range []string{"drop", "p_drop", "p_long.name"} {
		_, err := set.Dispatch(t.Context(), batch.Call{Name: name})
		assert.ErrorContains(t, err, "no tool named")
	}
}

func TestASchemaWithAlternativesAtTheTopBecomesOneObject(t *testing.T) {
	server := newServer()
	server.AddTool(&mcp.Tool{Name: "find", InputSchema: json.RawMessage(`{"type":"object","oneOf":[
		{"properties":{"id":{"type":"integer"}},"required":["id"]},
		{"properties":{"tags":{"type":"array"}},"required":["tags"]}]}`)}, nil)
	var schema struct {
		Type       string
		OneOf      []any
		Required   []string
		Properties map[string]map[string]any
	}
	require.NoError(t, json.Unmarshal(load(t, connect(t, server), mcpbatch.Options{}).Definitions()[0].Schema, &schema))
	assert.Equal(t, "object", schema.Type)
	assert.Empty(t, schema.OneOf)
	assert.Empty(t, schema.Required)
	assert.Equal(t, "integer", schema.Properties["id"]["type"])
	assert.Contains(t, schema.Properties["tags"], "items")
}
