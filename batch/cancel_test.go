package batch_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/pathlock"
	"github.com/toolbatch/toolbatch/preflight"
)

func TestNothingStartsOnAnEndedContext(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		ctx, cancel := context.WithCancelCause(t.Context())
		cancel(errDenied)
		results := r.executor(batch.Options{}).Run(ctx, reads(2))
		assert.Equal(t, []string{"canceled", "canceled"}, statuses(results))
		assert.ErrorIs(t, results[0].Err, context.Canceled)
		assert.ErrorIs(t, results[0].Err, errDenied)
		r.NotStarted("0", "1")
	})
}

func TestACallCanceledWhileItWaitsForALockNeverStarts(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.On("B").Hold()
		waitB := r.start(t.Context(), batch.Options{}, edit("B", "a"))
		ctx, cancel := context.WithCancel(t.Context())
		waitA := r.start(ctx, batch.Options{}, edit("A", "a"))
		cancel()
		r.On("B").Release()
		assert.Equal(t, []string{"canceled"}, statuses(waitA()))
		assert.Equal(t, []string{"succeeded"}, statuses(waitB()))
		r.NotStarted("A")
	})
}

func TestACallCanceledAtTheGrantOfItsLockNeverStarts(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		ctx, cancel := context.WithCancel(t.Context())
		var mutex pathlock.PathMutex
		locker := lockerFunc(func(ctx context.Context, claims ...pathlock.Claim) (pathlock.Lease, error) {
			defer cancel()
			return mutex.Acquire(ctx, claims...)
		})
		results := r.executor(batch.Options{Locker: locker}).Run(ctx, []batch.Call{edit("A", "a")})
		assert.Equal(t, []string{"canceled"}, statuses(results))
		r.NotStarted("A")
		assert.NoError(t, r.run(batch.Options{Locker: &mutex}, edit("next", "a"))[0].Err, "the lock was given back")
	})
}

func TestAToolsOwnCanceledErrorLeavesItsSiblingAlone(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.On("0").Fail(context.Canceled)
		r.On("1").Takes(time.Second)
		assert.Equal(t, []string{"failed", "succeeded"}, statuses(r.run(batch.Options{}, reads(2)...)))
	})
}

func TestAStartedRemoteWriteKeepsALiveContextWhileOthersEndAtOnce(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		r.On("write").Takes(3 * time.Second)
		r.On("read").Takes(3 * time.Second)
		r.On("deaf").Takes(3 * time.Second).IgnoreCancel()
		results := r.executor(batch.Options{Policy: batch.Paths, Resolver: preflight.Resolve}).Run(ctx,
			[]batch.Call{edit("write", "a"), read("read", "b"), read("deaf", "c"), read("behind", "a")})
		assert.Equal(t, []string{"succeeded", "failed", "succeeded", "canceled"}, statuses(results))
		assert.ErrorIs(t, results[1].Err, context.DeadlineExceeded)
	})
}

func TestAnAbandonedCallFreesItsSlotButKeepsItsLock(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		exec := r.executor(batch.Options{Limit: 1, Resolver: preflight.Resolve})
		ctx, cancel := context.WithCancel(t.Context())
		var ended time.Time
		stuck := make(chan struct{})
		r.then("stuck", func(ctx context.Context, _ batch.Call) {
			cancel()
			<-ctx.Done()
			ended = time.Now()
			<-stuck
		})
		began := time.Now()
		result := exec.Run(ctx, []batch.Call{edit("stuck", "a")})[0]
		assert.Equal(t, 5*time.Second, time.Since(began))
		assert.Equal(t, batch.StatusAbandoned, result.Status)
		assert.ErrorContains(t, result.Err, "outcome unknown")
		assert.ErrorIs(t, result.Err, context.Canceled)

		assert.NoError(t, exec.Run(t.Context(), []batch.Call{edit("other", "b")})[0].Err)
		time.AfterFunc(time.Second, func() { close(stuck) })
		exec.Run(t.Context(), []batch.Call{read("same", "a")})
		r.InOrder("stuck", "same")
		assert.Equal(t, 5*time.Second, ended.Sub(began), "the write's context ends with the grace")

		began = time.Now()
		r.On("0").Takes(ms)
		r.On("1").Takes(ms)
		exec.Run(t.Context(), reads(2))
		assert.Equal(t, 2*ms, time.Since(began), "the slot was not freed twice")
	})
}

func TestAStuckHookIsAbandonedAndItsCallNeverStarts(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		ctx, cancel := context.WithCancel(t.Context())
		answer := make(chan error)
		wait := r.start(ctx, batch.Options{Grace: time.Second, Before: func(context.Context, *batch.Call) error { return <-answer }}, reads(2)...)
		cancel()
		assert.Equal(t, []string{"abandoned", "canceled"}, statuses(wait()))
		answer <- nil
		synctest.Wait()
		r.NotStarted("0", "1")
	})
}

func TestCancellationEndsTheWaitForASlotOrADelegate(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		ctx, cancel := context.WithCancel(t.Context())
		r.then("task", func(ctx context.Context, _ batch.Call) { batch.Started(ctx) })
		r.On("0").Hold()
		r.On("1").Hold()
		waitSlot := r.start(ctx, batch.Options{Limit: 1}, reads(2)...)
		waitTask := r.start(ctx, batch.Options{}, task("task"), read("read", "a"))
		began := time.Now()
		cancel()
		assert.ElementsMatch(t, []string{"failed", "canceled"}, statuses(waitSlot()))
		assert.Equal(t, []string{"succeeded", "canceled"}, statuses(waitTask()))
		assert.Zero(t, time.Since(began))
	})
}

type slowLease struct{ losable }

func (slowLease) Release() { time.Sleep(time.Minute) }

func TestASlowReleaseDoesNotCostACanceledCallItsResult(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		locker := lockerFunc(func(context.Context, ...pathlock.Claim) (pathlock.Lease, error) { return slowLease{}, nil })
		result := r.executor(batch.Options{Locker: locker}).Run(ctx, []batch.Call{edit("edit", "a")})[0]
		assert.NoError(t, result.Err)
		assert.Equal(t, "edit", result.Text())
		time.Sleep(time.Minute)
	})
}

func TestAResponseThatBreaksBecauseOfACancellationIsReportedAsCanceled(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		for range 50 {
			ctx, cancel := context.WithCancel(t.Context())
			b := r.executor(batch.Options{}).Begin(ctx)
			b.Add(edit("edit", "a"))
			cancel()
			assert.Equal(t, []string{"canceled"}, statuses(b.Finish(ctx.Err())))
		}
	})
}
