package script_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/pathlock"
	"github.com/toolbatch/toolbatch/tools"
	"github.com/toolbatch/toolbatch/tools/script"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const ms = time.Millisecond

var errDenied = errors.New("denied")

// An agent is a host that offers all its tools to scripts. Change its fields before run.
type agent struct {
	t        testing.TB
	offered  []batch.Definition
	dispatch batch.Dispatcher
	opts     batch.Options
	limits   script.Options

	mu  sync.Mutex
	ran []string // each call's name and arguments, as it starts
}

// fakeArgs say what a fake tool does: it sleeps, and then returns Say or fails with Fail.
type fakeArgs struct {
	Sleep     int
	Say, Fail string
}

func fake(ctx context.Context, call batch.Call) (batch.Output, error) {
	var args fakeArgs
	if err := json.Unmarshal(call.Args, &args); err != nil {
		return batch.Output{}, err
	}
	if args.Sleep > 0 {
		select {
		case <-time.After(time.Duration(args.Sleep) * ms):
		case <-ctx.Done():
			return batch.Output{}, ctx.Err()
		}
	}
	if args.Fail != "" {
		return batch.Output{}, errors.New(args.Fail)
	}
	return batch.Output{Text: args.Say}, nil
}

// withFakes has the read Get, the write Edit, the barrier Bash and the delegate Task.
func withFakes(t testing.TB) *agent {
	declared := batch.DefaultTools()
	declared["Get"] = batch.Always(batch.KindRead)
	return &agent{
		t: t, dispatch: fake,
		offered: []batch.Definition{{Name: "Get"}, {Name: "Edit"}, {Name: "Bash"}, {Name: "Task"}},
		opts:    batch.Options{Root: t.TempDir(), Tools: declared, Locker: new(pathlock.PathMutex)},
	}
}

// withFiles has the built-in tools, in a new folder with these files.
func withFiles(t testing.TB, files map[string]string) *agent {
	root := t.TempDir()
	for name, content := range files {
		require.NoError(t, os.WriteFile(filepath.Join(root, name), []byte(content), 0o644))
	}
	return inFolder(t, root)
}

func inFolder(t testing.TB, root string) *agent {
	set, err := tools.Open(root, nil)
	require.NoError(t, err)
	t.Cleanup(func() { set.Close() })
	return &agent{t: t, offered: set.Definitions(), dispatch: set.Dispatch, opts: *set.Options()}
}

func (a *agent) executor() *batch.Executor {
	a.limits.MaxTime = cmp.Or(a.limits.MaxTime, time.Hour) // the machine may be busy
	tool, err := script.New(a.offered, &a.limits)
	require.NoError(a.t, err)
	exec, err := batch.New(func(ctx context.Context, call batch.Call) (batch.Output, error) {
		if call.Name == "Script" {
			return tool.Dispatch(ctx, call)
		}
		a.mu.Lock()
		a.ran = append(a.ran, call.Name+string(call.Args))
		a.mu.Unlock()
		return a.dispatch(ctx, call)
	}, &a.opts)
	require.NoError(a.t, err)
	return exec
}

func (a *agent) run(code string) batch.Result { return a.runAll(scriptCall(code))[0] }

func (a *agent) runAll(calls ...batch.Call) []batch.Result {
	return a.executor().Run(a.t.Context(), calls)
}

// on makes the calls of one tool run body instead.
func (a *agent) on(name string, body batch.Dispatcher) {
	others := a.dispatch
	a.dispatch = func(ctx context.Context, call batch.Call) (batch.Output, error) {
		if call.Name == name {
			return body(ctx, call)
		}
		return others(ctx, call)
	}
}

// answer makes Before return err for the calls of one tool.
func (a *agent) answer(name string, err error) {
	a.opts.Before = func(_ context.Context, call *batch.Call) error {
		if call.Name == name {
			return err
		}
		return nil
	}
}

func (a *agent) files() map[string]string {
	entries, err := os.ReadDir(a.opts.Root)
	require.NoError(a.t, err)
	files := make(map[string]string)
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(a.opts.Root, entry.Name()))
		require.NoError(a.t, err)
		files[entry.Name()] = string(content)
	}
	return files
}

func scriptCall(code string) batch.Call {
	args, _ := json.Marshal(map[string]string{"code": code})
	return batch.Call{ID: "s", Name: "Script", Args: args}
}

func call(name, args string) batch.Call { return batch.Call{Name: name, Args: []byte(args)} }
