package batch_test

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"golang.org/x/sync/semaphore"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/batchtest"
)

// nests makes a fake run calls on exec, and returns where their results will be.
func (r *rig) nests(id string, exec *batch.Executor, calls ...batch.Call) *[]batch.Result {
	results := new([]batch.Result)
	r.then(id, func(ctx context.Context, _ batch.Call) { *results = exec.Run(ctx, calls) })
	return results
}

func TestLimitBoundsTheRunningCalls(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		assert.Equal(t, 20*ms, r.timed(batch.Options{}, reads(16)...))
		assert.Equal(t, 40*ms, r.timed(batch.Options{}, reads(17)...))
		assert.Equal(t, 60*ms, r.timed(batch.Options{Limit: 2}, reads(6)...))
		assert.Equal(t, 20*ms, r.timed(batch.Options{Limit: 1}, task("a"), task("b")), "delegates take no slot")
	})
}

func TestALimiterIsSharedBetweenExecutors(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		opts := batch.Options{Limiter: struct{ batch.Limiter }{semaphore.NewWeighted(1)}}
		r.On("theirs").Takes(time.Second)
		r.start(t.Context(), opts, bash("theirs"))
		r.run(opts, batchtest.Call("control", "TaskList"), bash("ours"))
		r.Overlapped("theirs", "control")
		r.InOrder("theirs", "ours")
	})
}

func TestATaskThatStartsTwoTasksCompletesAtLimitOne(t *testing.T) {
	underEachPolicy(t, func(t *testing.T, r *rig, policy batch.Policy) {
		exec := r.executor(batch.Options{Policy: policy, Limit: 1})
		r.nests("top", exec, task("left"), task("right"))
		left, right := r.nests("left", exec, edit("l", "a")), r.nests("right", exec, edit("r", "a"))
		results := append(exec.Run(t.Context(), []batch.Call{task("top")}), append(*left, *right...)...)
		assert.Equal(t, []string{"succeeded", "succeeded", "succeeded"}, statuses(results))
	})
}

func TestACallLendsItsSlotToANestedBatchAndTakesItBack(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		exec := r.executor(batch.Options{Limit: 1})
		r.then("outer", func(ctx context.Context, _ batch.Call) {
			assert.NoError(t, exec.Run(ctx, []batch.Call{edit("inner", "a")})[0].Err)
			go exec.Run(t.Context(), []batch.Call{bash("rival")})
			time.Sleep(time.Second)
		})
		exec.Run(t.Context(), []batch.Call{bash("outer")})
		r.On("rival").AwaitStart()
		r.InOrder("outer", "rival")
	})
}

func TestNestedCallsMayUseOnlyWhatTheLocksAroundThemCover(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		opts := batch.Options{Limit: 1}
		inWrite := r.nests("write", r.executor(opts), read("", "d/a"), edit("deeper", "d/a"), bash("bash"), read("", "e"), task(""))
		inRead := r.nests("read", r.executor(opts), read("", "d/a"), edit("", "d/a"))
		inDeeper := r.nests("deeper", r.executor(opts), edit("", "d/a"), edit("", "d/b"))
		inBash := r.nests("bash", r.executor(opts), edit("", "d/b"), edit("", "e"))
		began := time.Now()
		r.run(opts, edit("write", "d"), read("read", "d"))
		assert.Zero(t, time.Since(began))
		assert.Equal(t, []string{"succeeded", "succeeded", "succeeded", "rejected", "rejected"}, statuses(*inWrite))
		for _, results := range [][]batch.Result{*inRead, *inDeeper, *inBash} {
			assert.Equal(t, []string{"succeeded", "rejected"}, statuses(results))
			assert.ErrorContains(t, results[1].Err, "do not cover a write of")
		}
	})
}

func TestNestedBatchesStillExcludeEachOtherAndPassAQueuedRival(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		exec := r.executor(batch.Options{})
		r.On("one").Takes(time.Second)
		r.then("outer", func(ctx context.Context, _ batch.Call) {
			go exec.Run(t.Context(), []batch.Call{edit("rival", "a")})
			go exec.Run(ctx, []batch.Call{edit("one", "a")})
			time.Sleep(ms)
			exec.Run(ctx, []batch.Call{edit("two", "a")})
		})
		exec.Run(t.Context(), []batch.Call{edit("outer", "a")})
		r.On("rival").AwaitStart()
		r.InOrder("one", "two", "rival")
	})
}

func TestANestedCallThatOutlastsItsCallerKeepsTheLock(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		exec := r.executor(batch.Options{})
		r.On("inner").Takes(time.Second)
		r.then("outer", func(ctx context.Context, _ batch.Call) {
			go exec.Run(ctx, []batch.Call{edit("inner", "a")})
			time.Sleep(ms)
		})
		exec.Run(t.Context(), []batch.Call{edit("outer", "a"), read("next", "a")})
		r.InOrder("inner", "next")
	})
}

func TestADetachedOrExpiredContextCarriesNoLocks(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		exec := r.executor(batch.Options{})
		var kept context.Context
		r.then("outer", func(ctx context.Context, _ batch.Call) {
			kept = ctx
			assert.NoError(t, exec.Run(batch.Detach(ctx), []batch.Call{edit("detached", "b")})[0].Err)
		})
		exec.Run(t.Context(), []batch.Call{read("outer", "a")})
		assert.NoError(t, exec.Run(kept, []batch.Call{edit("expired", "b")})[0].Err)
	})
}

func TestTwoGoroutinesOfAToolDoNotWaitForItsOneSlot(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		exec := r.executor(batch.Options{Limit: 1})
		r.On("other").Takes(time.Second)
		r.then("outer", func(ctx context.Context, _ batch.Call) {
			var nested sync.WaitGroup
			first := exec.Begin(ctx)
			go exec.Run(t.Context(), []batch.Call{read("other", "a")})
			synctest.Wait()
			nested.Go(func() { first.Finish(nil) })
			synctest.Wait()
			nested.Go(func() { exec.Run(ctx, []batch.Call{task("second")}) })
			nested.Wait()
		})
		assert.NoError(t, exec.Run(t.Context(), []batch.Call{bash("outer")})[0].Err)
	})
}

func TestACanceledWriteDoesNotWaitToTakeItsSlotBack(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		exec := r.executor(batch.Options{Limit: 1})
		r.nests("outer", exec, edit("nested", "a"))
		r.On("nested").Takes(10 * ms)
		r.On("long").Hold()
		time.AfterFunc(ms, func() { exec.Run(t.Context(), []batch.Call{bash("long")}) })
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		assert.NoError(t, exec.Run(ctx, []batch.Call{edit("outer", "a")})[0].Err)
	})
}

func TestAnUnresolvedWriteOrAControlDoesNotEscapeAReadLock(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		nested := r.nests("outer", r.executor(batch.Options{}), edit("", "missing/../b"), raw("TaskWait", ""))
		r.run(batch.Options{}, read("outer", "a"))
		assert.Equal(t, []string{"rejected", "rejected"}, statuses(*nested))
	})
}
