package batch_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/preflight"
)

func TestATimeoutCancelsOneCallAlone(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.On("slow").Takes(time.Hour)
		r.On("later").Takes(9 * time.Second)
		results := r.run(batch.Options{Timeout: 10 * time.Second}, edit("slow", "a"), read("later", "a"))
		assert.Equal(t, []string{"failed", "succeeded"}, statuses(results))
		assert.ErrorIs(t, results[0].Err, batch.ErrTimeout)
		assert.ErrorIs(t, results[0].Err, context.DeadlineExceeded)
		assert.ErrorContains(t, results[0].Err, "after 10s")
	})
}

func TestACallThatIgnoresItsTimeoutIsAbandonedAndItsDependentsAreSkipped(t *testing.T) {
	for policy, unrelated := range map[batch.Policy]string{batch.Segments: "skipped", batch.Paths: "succeeded"} {
		inBubble(t, func(t *testing.T, r *rig) {
			r.On("deaf").Takes(time.Hour).IgnoreCancel()
			began := time.Now()
			results := r.run(batch.Options{Policy: policy, Timeout: 10 * time.Second, Limit: 1, Tools: hostTools()},
				edit("deaf", "a"), edit("next", "a"), read("behind", "a"), read("unrelated", "b"), fetch("apart"))
			assert.Equal(t, 15*time.Second, time.Since(began))
			assert.Equal(t, []string{"abandoned", "skipped", "skipped", unrelated, "succeeded"}, statuses(results))
			assert.ErrorIs(t, results[0].Err, batch.ErrTimeout)
		})
	}
}

func TestADeclarationsTimeoutTakesThePlaceOfTheExecutors(t *testing.T) {
	for timeout, want := range map[time.Duration]time.Duration{0: time.Second, time.Minute: time.Minute, -1: time.Hour} {
		inBubble(t, func(t *testing.T, r *rig) {
			r.On("0").Takes(time.Hour)
			tool := func(batch.Call) (batch.Access, error) { return batch.Access{Timeout: timeout}, nil }
			began := time.Now()
			r.run(batch.Options{Timeout: time.Second, Tools: map[string]batch.Tool{"t": tool}}, named("t")...)
			assert.Equal(t, want, time.Since(began))
		})
	}
}

func TestARemoteWriteMayFinishWithinGraceOfItsTimeout(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.On("edit").Takes(3 * time.Second)
		assert.NoError(t, r.run(batch.Options{Timeout: time.Second, Resolver: preflight.Resolve}, edit("edit", "a"))[0].Err)
	})
}

func TestTimeInAPromptCountsForNoCallAroundIt(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.asksToWrite("inner", "a", func(ctx context.Context) error { return sleep(ctx, time.Hour) })
		r.On("outer").Takes(4 * time.Second)
		r.then("outer", func(ctx context.Context, _ batch.Call) {
			assert.NoError(t, batch.ExecutorOf(ctx).Run(ctx, []batch.Call{edit("inner", "a")})[0].Err)
			<-ctx.Done()
		})
		began := time.Now()
		r.run(batch.Options{Timeout: 10 * time.Second, Before: func(ctx context.Context, _ *batch.Call) error {
			return sleep(ctx, time.Minute)
		}}, bash("outer"))
		assert.Equal(t, time.Hour+2*time.Minute+10*time.Second, time.Since(began))
	})
}

func TestATimeoutStandsStillUntilTheLastWaitEnds(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.then("edit", func(ctx context.Context, _ batch.Call) {
			assert.NoError(t, batch.Idle(ctx, func(ctx context.Context) error {
				assert.NoError(t, batch.Idle(ctx, yes))
				return sleep(ctx, time.Hour)
			}))
		})
		assert.NoError(t, r.run(batch.Options{Timeout: time.Second}, edit("edit", "a"))[0].Err)
	})
}

func TestAWriteThatIsApartEndsAtOnceEvenWithAResolver(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.On("0").Takes(3 * time.Second)
		results := r.run(batch.Options{Timeout: time.Second, Resolver: preflight.Resolve, Tools: hostTools()}, named("todos")...)
		assert.ErrorIs(t, results[0].Err, batch.ErrTimeout)
	})
}
