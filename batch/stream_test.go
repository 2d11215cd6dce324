package batch_test

import (
	"context"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/toolbatch/toolbatch/batch"
)

func TestOnlyReadsStartBeforeTheResponseIsComplete(t *testing.T) {
	for _, effect := range []batch.Call{edit("effect", "a"), bash("effect"), task("effect")} {
		underEachPolicy(t, func(t *testing.T, r *rig, policy batch.Policy) {
			b := r.executor(batch.Options{Policy: policy}).Begin(t.Context())
			b.Add(read("read", "a"))
			r.On("read").AwaitStart()
			b.Add(effect)
			b.Add(read("behind", "a"))
			synctest.Wait()
			r.NotStarted("effect", "behind")
			b.Finish(nil)
			r.InOrder("read", "effect", "behind")
		})
	}
}

func TestAReadPassesAHeldWriteOfAnotherFileUnderPaths(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		b := r.executor(batch.Options{Policy: batch.Paths, Before: denying("nobody")}).Begin(t.Context())
		b.Add(edit("write", "a"))
		b.Add(read("read", "b"))
		synctest.Wait()
		b.Finish(nil)
		r.InOrder("read", "write")
	})
}

func TestABrokenResponseStartsNoEffect(t *testing.T) {
	underEachPolicy(t, func(t *testing.T, r *rig, policy batch.Policy) {
		r.On("read").Takes(time.Minute)
		b := r.executor(batch.Options{Policy: policy}).Begin(t.Context())
		for _, call := range []batch.Call{read("read", "a"), edit("write", "b"), bash("bash"), read("behind", "c")} {
			b.Add(call)
		}
		synctest.Wait()
		results := b.Finish(io.ErrUnexpectedEOF)
		assert.Equal(t, []string{"succeeded", "skipped", "skipped", "skipped"}, statuses(results))
		assert.ErrorIs(t, results[1].Err, io.ErrUnexpectedEOF)
		r.NotStarted("write", "bash", "behind")
	})
}

func TestEagerEffectsAreReportedTruthfullyWhenTheResponseBreaks(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.On("write").Takes(time.Minute)
		b := r.executor(batch.Options{EagerEffects: true}).Begin(t.Context())
		b.Add(edit("write", "a"))
		b.Add(edit("next", "a"))
		r.On("write").AwaitStart()
		assert.Equal(t, []string{"succeeded", "skipped"}, statuses(b.Finish(io.ErrUnexpectedEOF)))
	})
}

func TestABrokenResponseCancelsAnOpenBefore(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		b := r.executor(batch.Options{Before: func(ctx context.Context, _ *batch.Call) error {
			<-ctx.Done()
			return nil // an approval that comes too late
		}}).Begin(t.Context())
		b.Add(read("asked", "a"))
		synctest.Wait()
		began := time.Now()
		assert.Equal(t, []string{"skipped"}, statuses(b.Finish(io.ErrUnexpectedEOF)))
		assert.Zero(t, time.Since(began))
		r.NotStarted("asked")
	})
}

func TestResultsArriveInSourceOrderAsSoonAsTheyCan(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.On("0").Takes(20 * ms)
		r.On("1").Takes(10 * ms)
		r.On("2").Takes(30 * ms)
		b := r.executor(batch.Options{}).Begin(t.Context())
		calls := reads(3)
		for _, call := range calls {
			b.Add(call)
		}
		go b.Finish(nil)
		began := time.Now()
		var times []time.Duration
		for i, result := range b.Results() {
			assert.Equal(t, calls[i], result.Call)
			times = append(times, time.Since(began))
		}
		assert.Equal(t, []time.Duration{20 * ms, 20 * ms, 30 * ms}, times)
		for range b.Results() {
			break
		}
		assert.Len(t, b.Finish(io.EOF), 3)
	})
}

func TestAddCopiesTheArguments(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		b, call := r.executor(batch.Options{}).Begin(t.Context()), edit("edit", "a")
		b.Add(call)
		clear(call.Args)
		result := b.Finish(nil)[0]
		assert.NoError(t, result.Err)
		assert.Equal(t, edit("edit", "a"), result.Call)
	})
}

func TestAnEmptyBatchIsFineAndAddAfterFinishPanics(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		b := r.executor(batch.Options{}).Begin(t.Context())
		assert.Empty(t, b.Finish(nil))
		assert.PanicsWithValue(t, "batch: Add after Finish", func() { b.Add(bash("late")) })
	})
}

func TestEagerStartsTheEffectsThatAreWaiting(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		b := r.executor(batch.Options{}).Begin(t.Context())
		defer b.Finish(nil)
		b.Add(edit("edit", "a"))
		synctest.Wait()
		b.Eager()
		assert.NoError(t, b.Wait(0).Err)
	})
}
