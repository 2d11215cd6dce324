package batch_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/batchtest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const ms = time.Millisecond

var (
	policies  = []batch.Policy{batch.Segments, batch.Paths, batch.Serial}
	errDenied = errors.New("denied")
	errTool   = errors.New("tool failed")
)

// A rig is scripted tools and a recorder on an empty root, inside a bubble.
type rig struct {
	*batchtest.Script
	*batchtest.Recorder
	t    *testing.T
	root string
}

func inBubble(t *testing.T, test func(t *testing.T, r *rig)) {
	synctest.Test(t, func(t *testing.T) {
		test(t, &rig{batchtest.NewScript(t), batchtest.NewRecorder(t), t, resolvedTempDir(t)})
	})
}

func underEachPolicy(t *testing.T, test func(t *testing.T, r *rig, policy batch.Policy)) {
	for _, policy := range policies {
		t.Run(policy.String(), func(t *testing.T) {
			inBubble(t, func(t *testing.T, r *rig) { test(t, r, policy) })
		})
	}
}

func resolvedTempDir(t *testing.T) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	return dir
}

func (r *rig) executor(opts batch.Options) *batch.Executor {
	if opts.Root == "" {
		opts.Root = r.root
	}
	return r.Executor(r.Dispatch, &opts)
}

func (r *rig) run(opts batch.Options, calls ...batch.Call) []batch.Result {
	return r.executor(opts).Run(r.t.Context(), calls)
}

// start runs calls in the background until all is blocked, and returns a function that waits for the results.
func (r *rig) start(ctx context.Context, opts batch.Options, calls ...batch.Call) func() []batch.Result {
	b := r.executor(opts).Begin(ctx)
	for _, call := range calls {
		b.Add(call)
	}
	go b.Finish(nil)
	synctest.Wait()
	return func() []batch.Result { return b.Finish(nil) }
}

// timed gives each call 20 ms, and returns how long the batch takes.
func (r *rig) timed(opts batch.Options, calls ...batch.Call) time.Duration {
	for _, call := range calls {
		r.On(call.ID).Takes(20 * ms)
	}
	began := time.Now()
	for _, result := range r.run(opts, calls...) {
		require.NoError(r.t, result.Err)
	}
	return time.Since(began)
}

func (r *rig) path(name string) string { return filepath.Join(r.root, name) }

func (r *rig) mkdir(name string) { require.NoError(r.t, os.MkdirAll(r.path(name), 0o755)) }

func (r *rig) create(name string) { require.NoError(r.t, os.WriteFile(r.path(name), nil, 0o644)) }

func (r *rig) symlink(target, name string) { require.NoError(r.t, os.Symlink(target, r.path(name))) }

// then makes a fake run body and succeed.
func (r *rig) then(id string, body func(context.Context, batch.Call)) {
	r.On(id).Do(func(ctx context.Context, call batch.Call) (batch.Output, error) {
		body(ctx, call)
		return batch.Output{Text: id}, nil
	})
}

func read(id, path string) batch.Call  { return batchtest.Call(id, "Read", "file_path", path) }
func edit(id, path string) batch.Call  { return batchtest.Call(id, "Edit", "file_path", path) }
func grep(id, path string) batch.Call  { return batchtest.Call(id, "Grep", "path", path) }
func bash(id string) batch.Call        { return batchtest.Call(id, "Bash") }
func task(id string) batch.Call        { return batchtest.Call(id, "Task") }
func raw(name, args string) batch.Call { return batch.Call{Name: name, Args: []byte(args)} }

func reads(count int) []batch.Call {
	calls := make([]batch.Call, count)
	for i := range calls {
		calls[i] = read(strconv.Itoa(i), strconv.Itoa(i))
	}
	return calls
}

func statuses(results []batch.Result) []string {
	names := make([]string, len(results))
	for i, result := range results {
		names[i] = result.Status.String()
	}
	return names
}

func denying(id string) func(context.Context, *batch.Call) error { return answering(id, errDenied) }

func answering(id string, err error) func(context.Context, *batch.Call) error {
	return func(_ context.Context, call *batch.Call) error {
		if call.ID == id {
			return err
		}
		return nil
	}
}
