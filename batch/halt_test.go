package batch_test

import (
	"context"
	"io/fs"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/toolbatch/toolbatch/batch"
)

func TestOfTwoStopsTheEarlierInSourceOrderHolds(t *testing.T) {
	for _, firstTakes := range []time.Duration{time.Second, 3 * time.Second} {
		inBubble(t, func(t *testing.T, r *rig) {
			for id, takes := range map[string]time.Duration{"0": firstTakes, "2": 2 * time.Second} {
				r.On(id).Takes(takes)
				r.then(id, func(ctx context.Context, _ batch.Call) { batch.Stop(ctx, nil) })
			}
			r.On("1").Takes(time.Minute)
			r.asksToWrite("1", "a", yes)
			assert.ErrorIs(t, r.run(batch.Options{}, reads(3)...)[1].Err, batch.ErrStopped)
		})
	}
}

func TestACallThatADeafLockerHoldsUpIsCanceledAndNotAbandoned(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		locker := &countingLocker{delay: time.Minute}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		results := r.executor(batch.Options{Locker: locker}).Run(ctx, []batch.Call{edit("edit", "a")})
		assert.Equal(t, []string{"canceled"}, statuses(results))
		time.Sleep(time.Hour)
		r.NotStarted("edit")
		assert.Zero(t, locker.held.Load())
	})
}

func TestANilPointerInAHooksErrorIsThatCallsResultAlone(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		results := r.run(batch.Options{Before: answering("0", (*fs.PathError)(nil))}, reads(2)...)
		assert.Equal(t, []string{"rejected", "succeeded"}, statuses(results))
	})
}
