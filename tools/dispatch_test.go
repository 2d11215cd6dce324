package tools_test

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/pathlock"
	"github.com/toolbatch/toolbatch/preflight"
	"github.com/toolbatch/toolbatch/tools"
)

type countingLocker struct {
	pathlock.PathMutex
	requests atomic.Int32
}

func (l *countingLocker) Acquire(ctx context.Context, claims ...pathlock.Claim) (pathlock.Lease, error) {
	l.requests.Add(1)
	return l.PathMutex.Acquire(ctx, claims...)
}

type sinkLog []string

func (s *sinkLog) Update(in *preflight.Instructions) { *s = append(*s, in.String()) }

func TestPreflightAndLockingHappenOnceByAnyRoute(t *testing.T) {
	through := func(tool batch.Tool) func(context.Context, *workspace, batch.Call) error {
		return func(ctx context.Context, w *workspace, call batch.Call) error {
			w = w.agent(func(opts *batch.Options) {
				if tool != nil {
					opts.Tools[call.Name] = tool
				}
			})
			return w.exec.Run(ctx, []batch.Call{call})[0].Err
		}
	}
	for name, route := range map[string]func(context.Context, *workspace, batch.Call) error{
		"direct": func(ctx context.Context, w *workspace, call batch.Call) error {
			_, err := w.set.Dispatch(ctx, call)
			return err
		},
		"executor":            through(nil),
		"declared as barrier": through(batch.Always(batch.KindBarrier)),
		"declared as write":   through(batch.Writes("file_path")),
	} {
		t.Run(name, func(t *testing.T) {
			locker := new(countingLocker)
			w := newWorkspace(t, tree{"d/AGENTS.md": "Be brief.", "d/f": "old"}, &tools.Options{Locker: locker, BlindWrites: true})
			for _, call := range eachOf("d/f") {
				var sink sinkLog
				require.NoError(t, route(preflight.WithSink(t.Context(), &sink), w, call))
				require.Len(t, sink, 1, call.Name)
				assert.Contains(t, sink[0], "Be brief.")
				assert.EqualValues(t, 1, locker.requests.Swap(0), call.Name)
			}
		})
	}
}

func TestADirectCallWaitsForTheLockOfAnExecutor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, release := newWorkspace(t, tree{"f": "old"}, blind), make(chan struct{})
		go w.interrupted(func() { <-release }).do(writeOf("f", "new"))
		synctest.Wait()
		go func() {
			synctest.Wait()
			close(release)
		}()
		out, err := w.set.Dispatch(t.Context(), readOf(w.path("f")))
		require.NoError(t, err)
		assert.Equal(t, "     1\tnew\n", out.Text)
	})
}

func TestAContextPassedToAnotherCallCarriesNoBinding(t *testing.T) {
	w := newWorkspace(t, tree{"approved": "old", "other": "old"}, nil)
	exec, err := batch.New(func(ctx context.Context, _ batch.Call) (batch.Output, error) {
		return w.set.Dispatch(ctx, writeOf("other", "new"))
	}, w.set.Options())
	require.NoError(t, err)
	assert.ErrorContains(t, exec.Run(t.Context(), []batch.Call{writeOf("approved", "new")})[0].Err, "do not cover")
	assert.Equal(t, tree{"approved": "old", "other": "old"}, w.files())
}

func TestAForwardedCallStillReportsProgress(t *testing.T) {
	w := newWorkspace(t, nil, nil)
	require.NoError(t, tools.Add(w.set, tools.Tool[struct{}]{
		Name: "Slow",
		Run: func(ctx context.Context, _ struct{}, _ tools.Files) (batch.Output, error) {
			batch.Progress(ctx, "half")
			return batch.Output{}, nil
		},
	}))
	var progress string
	exec, err := batch.New(func(ctx context.Context, _ batch.Call) (batch.Output, error) {
		return w.set.Dispatch(ctx, callOf("Slow"))
	}, &batch.Options{OnEvent: func(event batch.Event) {
		if event.Type == batch.EventProgress {
			progress += event.Text
		}
	}})
	require.NoError(t, err)
	require.NoError(t, exec.Run(t.Context(), []batch.Call{callOf("slow")})[0].Err)
	assert.Equal(t, "half", progress)
}

func TestADirectWriteSeesACancellationAtOnce(t *testing.T) {
	w := newWorkspace(t, nil, nil)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	waiting := copyTool
	waiting.Run = func(ctx context.Context, _ copyArgs, _ tools.Files) (batch.Output, error) {
		cancel()
		<-ctx.Done()
		return batch.Output{Text: "returned in time"}, nil
	}
	require.NoError(t, tools.Add(w.set, waiting))
	out, err := w.set.Dispatch(ctx, callOf("Copy", "from", "a", "to", "b"))
	require.NoError(t, err)
	assert.Equal(t, "returned in time", out.Text)
}
