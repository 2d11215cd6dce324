package batch_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/toolbatch/toolbatch/batch"
)

// These tests are of hosts that run a tool on a goroutine of its own, and stop waiting for it.

// leavesBehind makes a fake start work on a goroutine, and return a second later.
func (r *rig) leavesBehind(id string, work func(context.Context)) {
	r.then(id, func(ctx context.Context, _ batch.Call) {
		go work(ctx)
		_ = sleep(ctx, time.Second)
	})
}

func TestAPromptThatOutlastsItsToolKeepsTheTurnOnlyForGrace(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.leavesBehind("deaf", func(ctx context.Context) { _ = batch.Ask(ctx, deafYesAfter(time.Hour)) })
		r.asksToWrite("next", "b", yes)
		began := time.Now()
		r.run(batch.Options{Grace: 2 * time.Second}, edit("deaf", "a"), edit("next", "b"))
		assert.Equal(t, 3*time.Second, time.Since(began))
		time.Sleep(time.Hour)
	})
}

func TestAYesAfterTheToolHasReturnedIsAnError(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		answer := make(chan error, 1)
		r.leavesBehind("edit", func(ctx context.Context) { answer <- batch.Ask(ctx, deafYesAfter(time.Minute)) })
		r.run(batch.Options{}, edit("edit", "a"))
		assert.ErrorContains(t, <-answer, "the call has ended")
	})
}

func TestAPromptClosesWhenItsToolReturns(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		answer := make(chan error, 1)
		r.leavesBehind("edit", func(ctx context.Context) { answer <- batch.Ask(ctx, (&dialog{t: t}).yesAfter("", time.Hour)) })
		began := time.Now()
		r.run(batch.Options{}, edit("edit", "a"))
		assert.Error(t, <-answer)
		assert.Equal(t, time.Second, time.Since(began))
	})
}

func TestAToolThatWasCanceledAndLeftBehindOpensNoPrompt(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		answer := make(chan error, 1)
		r.leavesBehind("edit", func(ctx context.Context) {
			time.Sleep(time.Minute)
			answer <- batch.Ask(ctx, yes)
		})
		ctx, cancel := context.WithTimeout(t.Context(), ms)
		defer cancel()
		r.executor(batch.Options{}).Run(ctx, []batch.Call{edit("edit", "a")})
		assert.ErrorIs(t, <-answer, context.DeadlineExceeded)
	})
}

func TestALockThatIsGrantedAfterTheToolHasReturnedIsReleased(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		locker := &countingLocker{delay: time.Minute}
		answer := make(chan error, 1)
		r.leavesBehind("edit", func(ctx context.Context) { answer <- batch.Ask(ctx, yes) })
		r.run(batch.Options{Locker: locker, LockTimeout: time.Hour}, edit("edit", "a"))
		assert.Error(t, <-answer)
		assert.Zero(t, locker.held.Load())
	})
}

func TestAnAbandonedCallCannotStopItsBatchOrReportEvents(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.then("deaf", func(ctx context.Context, _ batch.Call) {
			time.Sleep(time.Minute)
			batch.Stop(ctx, nil)
		})
		b := r.executor(batch.Options{Tools: hostTools(), Timeout: time.Second}).Begin(t.Context())
		b.Add(read("deaf", "a"))
		time.Sleep(time.Hour)
		b.Add(fetch("later"))
		assert.Equal(t, []string{"abandoned", "succeeded"}, statuses(b.Finish(nil)))
	})
	inBubble(t, func(t *testing.T, r *rig) {
		r.asksToWrite("deaf", "a", deafYesAfter(time.Minute))
		var last batch.EventType
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		r.executor(batch.Options{OnEvent: func(e batch.Event) { last = e.Type }}).Run(ctx, []batch.Call{edit("deaf", "a")})
		time.Sleep(time.Hour)
		synctest.Wait()
		assert.Equal(t, batch.EventEnd, last)
	})
}
