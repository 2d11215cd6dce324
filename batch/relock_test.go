package batch_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/pathlock"
)

// inSequence returns a Locker that gives out these leases, and then fails.
func inSequence(leases ...pathlock.Lease) pathlock.Locker {
	return lockerFunc(func(context.Context, ...pathlock.Claim) (pathlock.Lease, error) {
		if len(leases) == 0 {
			return nil, errDenied
		}
		lease := leases[0]
		leases = leases[1:]
		return lease, nil
	})
}

func TestAYesIsAnErrorIfTheLockCannotBeHadAgain(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.asksToWrite("edit", "a", yes)
		assert.ErrorIs(t, r.run(batch.Options{Locker: inSequence(losable(nil))}, edit("edit", "a"))[0].Err, errDenied)
		assert.NoFileExists(t, r.path("a"))
	})
}

func TestALockThatIsLostBeforeOrAfterAPromptFailsTheCall(t *testing.T) {
	for lost := range 2 {
		inBubble(t, func(t *testing.T, r *rig) {
			leases := []losable{make(losable), make(losable)}
			r.then("edit", func(ctx context.Context, _ batch.Call) {
				for i, lease := range leases {
					if i == lost {
						close(lease)
						assert.Error(t, sleep(ctx, time.Second))
					}
					if i == 0 {
						_ = batch.Ask(context.WithoutCancel(ctx), yes)
					}
				}
			})
			results := r.run(batch.Options{Locker: inSequence(leases[0], leases[1])}, edit("edit", "a"))
			assert.ErrorIs(t, results[0].Err, pathlock.ErrLost)
		})
	}
}

func TestANestedCallThatGivesUpWaitingDoesNotKeepItsCallersLock(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.On("first").Takes(time.Hour)
		r.then("outer", func(ctx context.Context, _ batch.Call) {
			exec := batch.ExecutorOf(ctx)
			first := exec.Begin(ctx)
			first.Add(read("first", "a"))
			synctest.Wait()
			assert.ErrorIs(t, exec.Run(ctx, []batch.Call{edit("second", "a")})[0].Err, batch.ErrLockTimeout)
			first.Finish(nil)
		})
		locker := new(countingLocker)
		r.run(batch.Options{Locker: locker}, edit("outer", "a"))
		assert.Zero(t, locker.held.Load())
	})
}
