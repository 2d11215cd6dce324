package batch_test

import (
	"context"
	"flag"
	"io"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/batchtest"
)

var seeds = flag.Uint64("seeds", 100, "random batches for each property test")

// forRandomBatches runs test in a bubble for each seed and policy, streamed and not.
func forRandomBatches(t *testing.T, seeds uint64, test func(t *testing.T, random *rand.Rand, run randomRun)) {
	for seed := range seeds {
		for _, policy := range policies {
			for _, streamed := range []bool{false, true} {
				synctest.Test(t, func(t *testing.T) {
					defer func() {
						if t.Failed() {
							t.Logf("seed %d, policy %v, streamed %v", seed, policy, streamed)
						}
					}()
					random := rand.New(rand.NewPCG(seed, 0))
					test(t, random, newRandomRun(random, policy, streamed))
				})
			}
		}
	}
}

type randomRun struct {
	calls []batch.Call
	gaps  []time.Duration // before each call arrives; nil for a whole response
	opts  batch.Options
}

func newRandomRun(random *rand.Rand, policy batch.Policy, streamed bool) randomRun {
	run := randomRun{calls: randomCalls(random), opts: batch.Options{
		Policy: policy, Tools: worldTools(), Limit: 1 + random.IntN(6), EagerEffects: random.IntN(2) == 0,
		Timeout: worldTimeout,
	}}
	if random.IntN(2) == 0 {
		run.opts.Before = worldBefore
	}
	if random.IntN(2) == 0 {
		run.opts.Locker = noLocks{} // order must come from the planner alone
	}
	for range run.calls {
		if gap := time.Duration(random.IntN(8)) * ms; streamed {
			run.gaps = append(run.gaps, gap)
		}
	}
	return run
}

func (run randomRun) on(ctx context.Context, t *testing.T, w *world, streamErr error) []batch.Result {
	run.opts.Root = w.root
	exec := batchtest.NewRecorder(t).Executor(w.dispatch, &run.opts)
	if run.gaps == nil {
		return exec.Run(ctx, run.calls)
	}
	b := exec.Begin(ctx)
	for i, call := range run.calls {
		time.Sleep(run.gaps[i])
		b.Add(call)
	}
	return b.Finish(streamErr)
}

// plainStep is the body of the reference loop. It uses nothing of the executor.
func (run randomRun) plainStep(ctx context.Context, w *world, call batch.Call) batch.Result {
	if run.opts.Before != nil {
		if err := run.opts.Before(ctx, &call); err != nil {
			return batch.Result{Call: call, Status: batch.StatusRejected, Err: err}
		}
	}
	output, err := w.dispatch(ctx, call)
	if err != nil {
		return batch.Result{Call: call, Output: output, Status: batch.StatusFailed, Err: err}
	}
	return batch.Result{Call: call, Output: output, Status: batch.StatusSucceeded}
}

func TestRandomBatchesGiveTheResultsAndFilesOfAPlainLoop(t *testing.T) {
	forRandomBatches(t, *seeds, func(t *testing.T, _ *rand.Rand, run randomRun) {
		ours, plain := newWorld(t), newWorld(t)
		var want []batch.Result
		for _, call := range run.calls {
			want = append(want, run.plainStep(t.Context(), plain, call))
		}
		assert.Equal(t, want, run.on(t.Context(), t, ours, nil))
		assert.Equal(t, plain.user.asked, ours.user.asked)
		plain.assertSame(t, ours)
	})
}

func TestAfterARandomCancellationTheFilesAreThoseOfTheCallsThatRan(t *testing.T) {
	forRandomBatches(t, *seeds, func(t *testing.T, random *rand.Rand, run randomRun) {
		ours, plain := newWorld(t), newWorld(t)
		ctx, cancel := context.WithTimeout(t.Context(), time.Duration(random.IntN(200))*ms)
		defer cancel()
		results := run.on(ctx, t, ours, []error{nil, nil, io.ErrUnexpectedEOF}[random.IntN(3)])
		require.Len(t, results, len(run.calls))
		for i, result := range results {
			assert.Equal(t, run.calls[i].ID, result.Call.ID)
			assert.Equal(t, result.Status == batch.StatusSucceeded, result.Err == nil)
			if result.Status.Ran() && result.Output.Text != notAnswered {
				assert.Equal(t, run.plainStep(t.Context(), plain, run.calls[i]), result)
			}
		}
		plain.assertSame(t, ours)
	})
}
