package batch_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/pathlock"
	"github.com/toolbatch/toolbatch/preflight"
)

// A ruledAgent works in a real folder where the root, a and b each have rules.
// It is its own sink, and the file system of its loader.
type ruledAgent struct {
	tb         testing.TB
	opts       batch.Options
	updates    []string // the texts of each update, joined
	transcript preflight.Transcript
	looks      atomic.Int64
	onOpen     func(name string) error
}

func newRuledAgent(tb testing.TB) *ruledAgent {
	a := &ruledAgent{tb: tb}
	a.opts = batch.Options{Root: tb.TempDir(), Sink: a, Locker: new(pathlock.PathMutex)}
	for name, text := range map[string]string{"AGENTS.md": "root", "a/AGENTS.md": "A", "b/AGENTS.md": "B"} {
		require.NoError(tb, a.save(name, text))
	}
	return a
}

func (a *ruledAgent) Update(in *preflight.Instructions) {
	var texts []string
	for _, section := range in.Sections() {
		texts = append(texts, section.Text)
	}
	a.updates = append(a.updates, strings.Join(texts, "+"))
	a.transcript.Update(in)
}

func (a *ruledAgent) Open(name string) (fs.File, error) {
	a.looks.Add(1)
	if a.onOpen != nil {
		if err := a.onOpen(name); err != nil {
			return nil, err
		}
	}
	return os.DirFS(a.opts.Root).Open(name)
}

func (a *ruledAgent) watchLookups() {
	root, err := preflight.ResolveRoot(a.opts.Root)
	require.NoError(a.tb, err)
	a.opts.Instructions, err = preflight.NewLoader(root, &preflight.LoaderOptions{FS: a})
	require.NoError(a.tb, err)
}

func (a *ruledAgent) save(name, text string) error {
	name = filepath.Join(a.opts.Root, name)
	return errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o644))
}

// dispatch takes a second for each byte of the call's text, and saves it unless the call is a Read.
func (a *ruledAgent) dispatch(_ context.Context, call batch.Call) (batch.Output, error) {
	var args struct{ Path, Text string }
	if err := json.Unmarshal(call.Args, &args); err != nil {
		return batch.Output{}, err
	}
	time.Sleep(time.Duration(len(args.Text)) * time.Second)
	if call.Name == "Read" || args.Text == "" {
		return batch.Output{}, nil
	}
	return batch.Output{}, a.save(args.Path, args.Text)
}

func (a *ruledAgent) executor() *batch.Executor {
	exec, err := batch.New(a.dispatch, &a.opts)
	require.NoError(a.tb, err)
	return exec
}

// ruledCalls parses lines of the form "Name path [text]".
func ruledCalls(lines ...string) []batch.Call {
	var calls []batch.Call
	for _, line := range lines {
		words := append(strings.Fields(line), "")
		calls = append(calls, batch.Call{Name: words[0], Args: fmt.Appendf(nil, `{"path":%q,"text":%q}`, words[1], words[2])})
	}
	return calls
}

func (a *ruledAgent) run(lines ...string) []batch.Result {
	return a.executor().Run(a.tb.Context(), ruledCalls(lines...))
}

func withRuledAgent(t *testing.T, test func(*testing.T, *ruledAgent)) {
	for _, policy := range []batch.Policy{batch.Segments, batch.Paths, batch.Serial} {
		t.Run(policy.String(), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				a := newRuledAgent(t)
				a.opts.Policy = policy
				test(t, a)
			})
		})
	}
}

func TestPromptIgnoresCompletionOrder(t *testing.T) {
	for _, lines := range [][]string{{"Read a/x slow", "Read b/y"}, {"Read a/x", "Read b/y slow"}} {
		withRuledAgent(t, func(t *testing.T, a *ruledAgent) {
			a.run(lines...)
			assert.Equal(t, []string{"root+A", "root+B"}, a.updates)
			entries := a.transcript.Take()
			require.Len(t, entries, 3)
			assert.Contains(t, entries[1].Text, `under "a/"`)
			assert.Contains(t, entries[2].Text, `under "b/"`)
		})
	}
}

func TestWrittenRulesGovernLaterCalls(t *testing.T) {
	for _, c := range []struct{ lines, want []string }{
		{[]string{"Write sub/AGENTS.md new", "Read sub/x"}, []string{"root", "root+new"}},
		{[]string{"Read a/x", "Edit a/AGENTS.md new", "Read a/deep/x"}, []string{"root+A", "root+A", "root+new"}},
		{[]string{"Write AGENTS.override.md new", "Write b/x text"}, []string{"root", "new+B"}},
		{[]string{"Read a/x", "Bash a/AGENTS.md new", "Read a/x"}, []string{"root+A", "root+new"}},
		{[]string{"Read a/x", "Task a/AGENTS.md new", "Read a/x"}, []string{"root+A", "root+new"}},
	} {
		withRuledAgent(t, func(t *testing.T, a *ruledAgent) {
			a.run(c.lines...)
			assert.Equal(t, c.want, a.updates, c.lines)
		})
	}
}

func TestRulesWrittenUnderAnotherNameGovernLaterCalls(t *testing.T) {
	for _, kind := range []string{"symlink", "dangling symlink", "hard link"} {
		withRuledAgent(t, func(t *testing.T, a *ruledAgent) {
			link := os.Symlink
			if kind == "hard link" {
				link = os.Link
			}
			if kind != "dangling symlink" {
				require.NoError(t, a.save("rules.txt", "old"))
			}
			if err := link(filepath.Join(a.opts.Root, "rules.txt"), filepath.Join(a.opts.Root, "a/AGENTS.override.md")); err != nil {
				t.Skip(err)
			}
			a.run("Read a/x", "Write rules.txt new", "Read a/x")
			assert.Equal(t, "root+new", a.updates[2], kind)
		})
	}
}

func TestOnlyAllowedFileCallsChangeThePrompt(t *testing.T) {
	withRuledAgent(t, func(t *testing.T, a *ruledAgent) {
		a.opts.Before = func(_ context.Context, call *batch.Call) error {
			if call.Name == "Edit" {
				return errors.New("denied")
			}
			call.Args = []byte(strings.Replace(string(call.Args), "a/moved", "b/moved", 1))
			return nil
		}
		results := a.run("Edit a/x text", "Grep a/x", "Glob a/x", "Bash a/x", "Read a/moved")
		assert.Equal(t, batch.StatusRejected, results[0].Status)
		assert.Equal(t, []string{"root+B"}, a.updates)
	})
}

func TestRulesWrittenThroughTheirFolderGovernLaterCalls(t *testing.T) {
	for folder, want := range map[string]string{"c/.claude": "root+new", "conf": "new+root"} {
		withRuledAgent(t, func(t *testing.T, a *ruledAgent) {
			var err error
			a.opts.Instructions, err = preflight.NewLoader(a.opts.Root, &preflight.LoaderOptions{Global: "conf/CLAUDE.md"})
			require.NoError(t, err)
			a.opts.Tools = batch.DefaultTools()
			a.opts.Tools["Unpack"] = func(batch.Call) (batch.Access, error) {
				return batch.Access{Kind: batch.KindWrite, Writes: []string{folder}}, nil
			}
			a.run("Unpack "+folder+"/CLAUDE.md new", "Read c/x")
			assert.Equal(t, want, a.updates[1], folder)
		})
	}
}

func TestRulesAreLookedUpOncePerPrompt(t *testing.T) {
	a := newRuledAgent(t)
	a.watchLookups()
	exec := a.executor()
	exec.Run(t.Context(), ruledCalls("Read a/x"))
	once := a.looks.Load()
	require.Positive(t, once)

	require.NoError(t, a.save("a/AGENTS.md", "changed"))
	exec.NewPrompt()
	exec.Run(t.Context(), ruledCalls(slices.Repeat([]string{"Read a/x"}, 100)...))
	assert.Equal(t, 2*once, a.looks.Load())
	assert.Equal(t, "root+changed", a.updates[100])
}

func TestNoRulesAreReadWithoutASink(t *testing.T) {
	a := newRuledAgent(t)
	a.watchLookups()
	a.opts.Sink = nil
	a.run("Read a/x")
	assert.Zero(t, a.looks.Load())
}

func TestUnreadableRulesAreReportedAndFallBackToTheRoot(t *testing.T) {
	for want, trouble := range map[error]func() error{
		fs.ErrPermission:         func() error { return fs.ErrPermission },
		context.DeadlineExceeded: func() error { time.Sleep(time.Minute); return fs.ErrNotExist },
	} {
		withRuledAgent(t, func(t *testing.T, a *ruledAgent) {
			a.watchLookups()
			a.onOpen = func(name string) error {
				if name == "b/AGENTS.md" {
					return trouble()
				}
				return nil
			}
			var warnings []batch.Event
			a.opts.OnEvent = func(event batch.Event) {
				if event.Type == batch.EventWarning {
					warnings = append(warnings, event)
				}
			}
			assert.NoError(t, a.run("Read a/x", "Read b/y")[1].Err)
			assert.Equal(t, []string{"root+A", "root"}, a.updates)
			require.Len(t, warnings, 1)
			assert.Equal(t, 1, warnings[0].Index)
			assert.ErrorIs(t, warnings[0].Err, want)
			time.Sleep(time.Minute)
		})
	}
}

func TestRecordOfACallThatNeverRanIsCollected(t *testing.T) {
	for _, want := range []batch.Status{batch.StatusRejected, batch.StatusCanceled} {
		a := newRuledAgent(t)
		ctx, cancel := context.WithCancel(t.Context())
		var kept context.Context // as a careless host might
		var paths weak.Pointer[string]
		a.opts.Before = func(ctx context.Context, call *batch.Call) error {
			bound, _ := batch.Bound(ctx, *call)
			kept, paths = ctx, weak.Make(&bound.Reads[0])
			runtime.GC()
			assert.NotNil(t, paths.Value(), "the record holds its paths")
			if want == batch.StatusRejected {
				return errors.New("denied")
			}
			cancel()
			return nil
		}
		exec := a.executor()
		assert.Equal(t, want, exec.Run(ctx, ruledCalls("Read a/x"))[0].Status)
		assert.Empty(t, a.updates)
		// The batch's goroutine may take a moment to exit.
		assert.Eventually(t, func() bool { runtime.GC(); return paths.Value() == nil }, 5*time.Second, time.Millisecond)
		runtime.KeepAlive(kept)
		runtime.KeepAlive(exec)
		cancel()
	}
}

// BenchmarkCachedPreflight runs the same batch of no-op reads with and without
// a sink, turn about, and reports the ratio of their times.
func BenchmarkCachedPreflight(b *testing.B) {
	for _, size := range []int{4, 100, 1000} {
		b.Run(fmt.Sprint(size, "calls"), func(b *testing.B) {
			a := newRuledAgent(b)
			var calls []batch.Call
			for i := range size {
				calls = append(calls, ruledCalls(fmt.Sprintf("Read %c/pkg%d/file%d.go", 'a'+i%2, i%5, i))...)
			}
			var execs [2]*batch.Executor
			for i, sink := range []preflight.Sink{nil, &a.transcript} {
				exec, err := batch.New(func(context.Context, batch.Call) (batch.Output, error) { return batch.Output{}, nil },
					&batch.Options{Root: a.opts.Root, Sink: sink})
				require.NoError(b, err)
				exec.Run(b.Context(), calls)
				execs[i] = exec
			}
			var spent [2]time.Duration
			for b.Loop() {
				for i, exec := range execs {
					start := time.Now()
					exec.Run(b.Context(), calls)
					spent[i] += time.Since(start)
				}
			}
			b.ReportMetric(float64(spent[0])/float64(b.N*size), "plain-ns/call")
			b.ReportMetric(float64(spent[1])/float64(spent[0]), "sink/plain")
		})
	}
}

func TestACallThatIsRejectedWhileItWaitsLetsNoLaterCallPass(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		updates := 0
		r.On("first").Takes(time.Second)
		results := r.run(batch.Options{Locker: noLocks{}, Sink: sinkFunc(func(*preflight.Instructions) {
			updates++
			if updates == 2 {
				panic("no prompt")
			}
		})}, edit("first", "a"), edit("second", "a"), read("third", "a"))
		assert.Equal(t, []string{"succeeded", "rejected", "succeeded"}, statuses(results))
		r.InOrder("first", "third")
	})
}

type sinkFunc func(*preflight.Instructions)

func (f sinkFunc) Update(in *preflight.Instructions) { f(in) }
