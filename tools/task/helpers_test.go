package task_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/pathlock"
	"github.com/toolbatch/toolbatch/preflight"
	"github.com/toolbatch/toolbatch/tools/task"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const step = time.Second // what each of the host's tools takes

var kinds = []task.Kind{
	{Name: "explore", Tools: []string{"Read", "Glob", "Grep"}},
	{Name: "edit", Tools: []string{"Read", "Write", "Edit"}},
	{Name: "lead", Tools: []string{"Read", "Edit", "Task", "TaskWait", "TaskList", "TaskStop"}},
	{Name: "audit", Mode: task.ReadOnly, Tools: []string{"Read", "Write", "Bash", "Task", "TaskWait"}},
}

// A world is a team on a fake sandbox with a fake clock. A delegate's prompt is
// the batch that it runs, and its report is the results.
type world struct {
	*task.Team
	t     *testing.T
	base  batch.Options
	opts  task.Options
	begun time.Time

	mu    sync.Mutex
	files map[string]string
}

// play runs a test. configure, which may be nil, comes before the team is made.
func play(t *testing.T, configure, test func(*world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		w := &world{t: t, begun: time.Now(), files: map[string]string{"a": "old"}}
		w.base = batch.Options{Root: "/ws", Locker: new(pathlock.PathMutex), Resolver: resolve}
		w.opts = task.Options{Kinds: kinds, Run: scripted}
		if configure != nil {
			configure(w)
		}
		var err error
		w.Team, err = task.New(w.dispatch, &w.base, w.opts)
		require.NoError(t, err)
		defer w.Close()
		test(w)
	})
}

func underEachPolicy(t *testing.T, test func(*world), policies ...batch.Policy) {
	if policies == nil {
		policies = []batch.Policy{batch.Segments, batch.Paths, batch.Serial}
	}
	for _, policy := range policies {
		t.Run(policy.String(), func(t *testing.T) { play(t, func(w *world) { w.base.Policy = policy }, test) })
	}
}

func resolve(_ context.Context, root, name string) (preflight.Path, error) {
	return preflight.Path{Name: path.Join(root, name)}, nil
}

// withRules gives the parent a sink, and folders a, b and c a rules file each.
func (w *world) withRules(sink preflight.Sink) {
	rules := fstest.MapFS{}
	for _, dir := range []string{"a", "b", "c"} {
		rules[dir+"/AGENTS.md"] = &fstest.MapFile{Data: []byte("rules of " + dir)}
	}
	loader, err := preflight.NewLoader("/ws", &preflight.LoaderOptions{FS: rules})
	require.NoError(w.t, err)
	w.base.Sink, w.base.Instructions = sink, loader
}

// dispatch leaves a file torn while it is written, and an Edit appends.
func (w *world) dispatch(ctx context.Context, call batch.Call) (batch.Output, error) {
	var args struct{ Path, Text string }
	_ = json.Unmarshal(call.Args, &args)
	args.Path = path.Clean(args.Path)
	old := w.file(args.Path)
	if call.Name != "Write" && call.Name != "Edit" {
		return batch.Output{Text: old}, sleep(ctx, step)
	}
	w.store(args.Path, "torn")
	if err := sleep(ctx, step); err != nil {
		return batch.Output{}, err
	}
	if call.Name == "Edit" {
		args.Text = old + args.Text
	}
	w.store(args.Path, args.Text)
	return batch.Output{Text: "saved"}, nil
}

func (w *world) file(name string) string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.files[name]
}

func (w *world) store(name, text string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.files[name] = text
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func scripted(ctx context.Context, agent *task.Agent) (string, error) {
	var calls []batch.Call
	if err := json.Unmarshal([]byte(agent.Prompt), &calls); err != nil {
		return "", err
	}
	var lines []string
	for _, result := range agent.Executor.Run(ctx, calls) {
		lines = append(lines, result.Text())
	}
	return strings.Join(lines, "\n"), ctx.Err()
}

// run runs a batch of the parent's, all of whose calls must succeed.
func (w *world) run(calls ...batch.Call) []string {
	w.t.Helper()
	var texts []string
	for _, result := range w.Executor().Run(w.t.Context(), calls) {
		require.NoError(w.t, result.Err)
		texts = append(texts, result.Output.Text)
	}
	return texts
}

func (w *world) try(call batch.Call) batch.Result {
	return w.Executor().Run(w.t.Context(), []batch.Call{call})[0]
}

// report runs one delegate to its end.
func (w *world) report(kind string, calls ...batch.Call) string {
	w.t.Helper()
	w.run(delegate(kind, calls...), waitAll)
	all := w.List()
	return all[len(all)-1].Report
}

func (w *world) took(d time.Duration) {
	w.t.Helper()
	assert.Equal(w.t, d, time.Since(w.begun))
}

func (w *world) states() []task.State {
	var states []task.State
	for _, status := range w.List() {
		states = append(states, status.State)
	}
	return states
}

var waitAll = call("TaskWait", "")

func call(name, args string) batch.Call {
	return batch.Call{Name: name, Args: json.RawMessage(cmp.Or(args, "{}"))}
}

func read(name string) batch.Call { return call("Read", fmt.Sprintf(`{"path":%q}`, name)) }

func write(name, text string) batch.Call {
	return call("Write", fmt.Sprintf(`{"path":%q,"text":%q}`, name, text))
}

func edit(name, text string) batch.Call { return call("Edit", string(write(name, text).Args)) }

func delegate(kind string, calls ...batch.Call) batch.Call {
	script, _ := json.Marshal(calls)
	return call("Task", fmt.Sprintf(`{"description":"job","prompt":%q,"subagent_type":%q}`, script, kind))
}

// busy starts a writable delegate that works for the given number of steps.
func busy(file string, steps int) batch.Call {
	var calls []batch.Call
	for range steps {
		calls = append(calls, edit(file, "+"))
	}
	return delegate("edit", calls...)
}
