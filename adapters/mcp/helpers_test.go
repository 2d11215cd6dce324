package mcpbatch_test

import (
	"context"
	"encoding/json"
	"log"
	"os"
	"os/exec"
	"strconv"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	mcpbatch "github.com/toolbatch/toolbatch/adapters/mcp"
	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/internal/adaptertest/relaytest"
)

const (
	delay     = 20 * time.Millisecond
	serverEnv = "MCPBATCH_TEST_SERVER"
)

// TestMain makes the test binary a server on stdio, when it is started as one.
func TestMain(m *testing.M) {
	if os.Getenv(serverEnv) == "" {
		goleak.VerifyTestMain(m)
		return
	}
	server := fileServer(&relaytest.Files{Delay: time.Millisecond})
	addTool(server, "pid", false, func(context.Context, string) (string, error) { return strconv.Itoa(os.Getpid()), nil })
	addTool(server, "exit", false, func(context.Context, string) (string, error) {
		os.Exit(0)
		return "", nil
	})
	if err := server.Run(context.Background(), new(mcp.StdioTransport)); err != nil {
		log.Fatal(err)
	}
}

var anyObject = json.RawMessage(`{"properties":{},"type":"object"}`)

// newServer lists one tool a page.
func newServer() *mcp.Server {
	return mcp.NewServer(&mcp.Implementation{Name: "server"}, &mcp.ServerOptions{PageSize: 1})
}

func addTool(server *mcp.Server, name string, readOnly bool, run func(ctx context.Context, arguments string) (string, error)) {
	tool := &mcp.Tool{Name: name, Description: "about " + name, InputSchema: anyObject, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: readOnly}}
	server.AddTool(tool, func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		text, err := run(ctx, string(request.Params.Arguments))
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, err
	})
}

// fileServer has Edit, and Read with readOnlyHint.
func fileServer(files *relaytest.Files) *mcp.Server {
	server := newServer()
	for _, name := range []string{"Read", "Edit"} {
		addTool(server, name, name == "Read", func(ctx context.Context, arguments string) (string, error) {
			return files.Run(ctx, name, arguments)
		})
	}
	return server
}

func newFiles() *relaytest.Files { return &relaytest.Files{Delay: delay} }

func dial(tb testing.TB, transport mcp.Transport) *mcp.ClientSession {
	opts := &mcp.ClientOptions{ProgressNotificationHandler: mcpbatch.ForwardProgress}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "client"}, opts).Connect(context.WithoutCancel(tb.Context()), transport, nil)
	require.NoError(tb, err)
	tb.Cleanup(func() { session.Close() })
	return session
}

func connect(tb testing.TB, server *mcp.Server) *mcp.ClientSession {
	near, far := mcp.NewInMemoryTransports()
	session, err := server.Connect(context.WithoutCancel(tb.Context()), far, nil)
	require.NoError(tb, err)
	tb.Cleanup(func() { session.Close() })
	return dial(tb, near)
}

func startProcess(t *testing.T) *mcp.ClientSession {
	self, err := os.Executable()
	require.NoError(t, err)
	command := exec.Command(self)
	command.Env = append(os.Environ(), serverEnv+"=1")
	return dial(t, &mcp.CommandTransport{Command: command})
}

func load(tb testing.TB, session *mcp.ClientSession, opts mcpbatch.Options) *mcpbatch.Set {
	set, err := mcpbatch.Load(tb.Context(), session, &opts)
	require.NoError(tb, err)
	return set
}

var paths = map[string]batch.Tool{"Read": batch.Reads("path"), "Edit": batch.Writes("path")}

func executor(tb testing.TB, set *mcpbatch.Set, change func(*batch.Options)) *batch.Executor {
	opts := relaytest.Options(tb)
	opts.Tools = set.Options().Tools
	if change != nil {
		change(opts)
	}
	exec, err := batch.New(set.Dispatch, opts)
	require.NoError(tb, err)
	return exec
}

func texts(results []batch.Result) (all []string) {
	for _, result := range results {
		all = append(all, result.Text())
	}
	return all
}

func names(set *mcpbatch.Set) (all []string) {
	for _, definition := range set.Definitions() {
		all = append(all, definition.Name)
	}
	return all
}
