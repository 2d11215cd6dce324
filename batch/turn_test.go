package batch_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/toolbatch/toolbatch/batch"
)

func yes(context.Context) error { return nil }

// deafYesAfter is a prompt that ignores its context.
func deafYesAfter(delay time.Duration) prompt {
	return func(context.Context) error {
		time.Sleep(delay)
		return nil
	}
}

func TestGoroutinesOfOneToolOrHookAskOneAtATime(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		d := &dialog{t: t}
		askThrice := func(ctx context.Context) error {
			var askers sync.WaitGroup
			for range 3 {
				askers.Go(func() { assert.NoError(t, batch.Ask(ctx, d.yesAfter("", time.Second))) })
			}
			askers.Wait()
			return nil
		}
		r.then("edit", func(ctx context.Context, _ batch.Call) {
			assert.NoError(t, askThrice(ctx))
			assert.NoError(t, batch.Ask(ctx, askThrice))
		})
		r.run(batch.Options{Limit: 1, Before: func(ctx context.Context, _ *batch.Call) error { return askThrice(ctx) }}, edit("edit", "a"))
		assert.Len(t, d.asked, 9)
	})
}

func TestAPromptThatPanicsFreesTheTurnTheLockAndTheSlot(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.asksToWrite("panics", "a", func(context.Context) error { panic("no dialog") })
		r.asksToWrite("next", "a", yes)
		began := time.Now()
		results := r.run(batch.Options{Limit: 1}, edit("panics", "a"), edit("next", "a"))
		assert.Equal(t, []string{"failed", "succeeded"}, statuses(results))
		assert.Zero(t, time.Since(began))
	})
}

func TestAPauseFromAfterDoesNotRepeatACallThatRan(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		results := r.run(batch.Options{After: func(ctx context.Context, result *batch.Result) {
			result.Err = batch.Ask(ctx, func(context.Context) error { return batch.ErrPause })
		}}, edit("edit", "a"))
		assert.Equal(t, []string{"failed"}, statuses(results))
	})
}

func TestAPauseHoldsEvenIfTheHookDropsTheError(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		results := r.run(batch.Options{Before: func(ctx context.Context, _ *batch.Call) error {
			_ = batch.Ask(ctx, func(context.Context) error { return batch.ErrPause })
			return nil
		}}, edit("edit", "a"))
		assert.Equal(t, []string{"paused"}, statuses(results))
		r.NotStarted("edit")
	})
}

func TestAStopSkipsALaterCallWhetherItPausesBeforeOrAfter(t *testing.T) {
	for _, pausesAfter := range []time.Duration{time.Second, 3 * time.Second} {
		inBubble(t, func(t *testing.T, r *rig) {
			r.On("stops").Takes(2 * time.Second)
			r.then("stops", func(ctx context.Context, _ batch.Call) { batch.Stop(ctx, nil) })
			r.On("pauses").Takes(pausesAfter).Fail(batch.ErrPause)
			results := r.run(batch.Options{}, read("stops", "a"), read("pauses", "b"))
			assert.Equal(t, []string{"succeeded", "skipped"}, statuses(results))
		})
	}
}

func TestAPromptsContextGrantsNothingOnceItIsAnswered(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.then("edit", func(ctx context.Context, call batch.Call) {
			var kept func() bool
			assert.NoError(t, batch.Ask(ctx, func(ctx context.Context) error {
				kept = func() bool { _, ok := batch.Bound(ctx, call); return ok }
				assert.True(t, kept())
				return nil
			}))
			assert.False(t, kept())
		})
		r.run(batch.Options{}, edit("edit", "a"))
	})
}

func TestAControlThatPassedAsksWithoutWaitingForWhatItPassed(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.settlesAfter("0", time.Hour)
		began := time.Now()
		r.asksToWrite("2", "a", func(context.Context) error {
			assert.Zero(t, time.Since(began))
			return nil
		})
		assert.NoError(t, r.run(batch.Options{}, named("Task Read TaskStop")...)[2].Err)
	})
}

func TestAWaitInsideAnAbandonedHooksTurnMovesOut(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.asksToWrite("deaf", "a", deafYesAfter(time.Hour))
		r.asksToWrite("next", "b", yes)
		asked := make(chan time.Time, 1)
		exec := r.executor(batch.Options{Before: func(ctx context.Context, call *batch.Call) error {
			if call.ID == "hooked" {
				exec, detached := batch.ExecutorOf(ctx), batch.Detach(ctx)
				go exec.Run(detached, []batch.Call{edit("deaf", "a")})
				time.Sleep(ms)
				exec.Run(detached, []batch.Call{edit("next", "b")})
				asked <- time.Now()
			}
			return nil
		}})
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		began := time.Now()
		exec.Run(ctx, []batch.Call{bash("hooked")})
		assert.Equal(t, 6*time.Second, (<-asked).Sub(began))
		time.Sleep(time.Hour)
	})
}

func TestAHookThatIsAbandonedAfterItsPromptFreesTheTurn(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		exec := r.executor(batch.Options{Before: func(ctx context.Context, call *batch.Call) error {
			if call.ID == "deaf" {
				assert.NoError(t, batch.Ask(ctx, yes))
				time.Sleep(time.Hour)
			}
			return nil
		}})
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		began := time.Now()
		exec.Run(ctx, []batch.Call{bash("deaf")})
		exec.Run(t.Context(), []batch.Call{bash("next")})
		assert.Equal(t, 6*time.Second, time.Since(began))
		time.Sleep(time.Hour)
	})
}
