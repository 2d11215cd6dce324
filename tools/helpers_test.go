package tools_test

import (
	"context"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"golang.org/x/text/encoding/unicode"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/tools"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// blind is for tests that replace files which they have not read.
var blind = &tools.Options{BlindWrites: true}

// tree maps slash-separated names to contents. A folder's name ends in a slash.
type tree map[string]string

// A workspace is a folder, its tools and one agent.
type workspace struct {
	testing.TB
	dir  string
	set  *tools.Set
	exec *batch.Executor
}

func newWorkspace(tb testing.TB, files tree, opts *tools.Options) *workspace {
	tb.Helper()
	dir, err := filepath.EvalSymlinks(tb.TempDir())
	require.NoError(tb, err)
	w := &workspace{TB: tb, dir: filepath.Join(dir, "root")}
	require.NoError(tb, os.Mkdir(w.dir, 0o755))
	for name, content := range files {
		w.put(name, content)
	}
	w.set, err = tools.Open(w.dir, opts)
	require.NoError(tb, err)
	tb.Cleanup(func() { require.NoError(tb, w.set.Close()) })
	return w.agent(func(*batch.Options) {})
}

// agent returns the workspace as another agent has it.
func (w workspace) agent(change func(*batch.Options)) *workspace {
	opts := w.set.Options()
	change(opts)
	var err error
	w.exec, err = batch.New(w.set.Dispatch, opts)
	require.NoError(w, err)
	return &w
}

// interrupted returns another agent, for which meddle runs once each call is prepared and locked.
func (w *workspace) interrupted(meddle func()) *workspace {
	return w.agent(func(opts *batch.Options) {
		opts.Wrap = func(next batch.Dispatcher) batch.Dispatcher {
			return func(ctx context.Context, call batch.Call) (batch.Output, error) {
				meddle()
				return next(ctx, call)
			}
		}
	})
}

func (w *workspace) path(name string) string { return filepath.Join(w.dir, name) }

func (w *workspace) put(name, content string) {
	require.NoError(w, os.MkdirAll(filepath.Dir(w.path(name)), 0o755))
	require.NoError(w, os.WriteFile(w.path(name), []byte(content), 0o644))
}

func (w *workspace) get(name string) string {
	data, err := os.ReadFile(w.path(name))
	require.NoError(w, err)
	return string(data)
}

func (w *workspace) files() tree {
	found := tree{}
	require.NoError(w, fs.WalkDir(os.DirFS(w.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
		case entry.IsDir():
			found[name+"/"] = ""
		case entry.Type().IsRegular():
			found[name] = w.get(name)
		}
		return err
	}))
	return found
}

func (w *workspace) do(call batch.Call) batch.Result {
	return w.exec.Run(w.Context(), []batch.Call{call})[0]
}

func (w *workspace) succeeds(call batch.Call) string {
	w.Helper()
	result := w.do(call)
	require.NoError(w, result.Err)
	return result.Output.Text
}

func (w *workspace) fails(call batch.Call, message string) batch.Result {
	w.Helper()
	result := w.do(call)
	require.ErrorContains(w, result.Err, message)
	return result
}

// callOf makes a call from alternating names and values.
func callOf(tool string, pairs ...any) batch.Call {
	args := make(map[string]any)
	for i := 0; i < len(pairs); i += 2 {
		args[pairs[i].(string)] = pairs[i+1]
	}
	encoded, err := json.Marshal(args)
	if err != nil {
		panic(err)
	}
	return batch.Call{Name: tool, Args: encoded}
}

func readOf(name string, more ...any) batch.Call {
	return callOf("Read", append(more, "file_path", name)...)
}

func writeOf(name, content string) batch.Call {
	return callOf("Write", "file_path", name, "content", content)
}

func editOf(name, from, to string, more ...any) batch.Call {
	return callOf("Edit", append(more, "file_path", name, "old_string", from, "new_string", to)...)
}

// eachOf returns a Read, an Edit and a Write of a file that holds "old".
func eachOf(name string) []batch.Call {
	return []batch.Call{readOf(name), editOf(name, "old", "new"), writeOf(name, "new")}
}

func utf16(order unicode.Endianness, text string) string {
	encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}
