package batch_test

import (
	"context"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/batchtest"
)

func TestASearchOrACommandHoldsItsLockForASecondAtMost(t *testing.T) {
	for _, test := range []struct {
		tool        string
		takes, want time.Duration
	}{
		{"Grep", 20 * ms, 20 * ms}, {"Grep", time.Hour, time.Second},
		{"make", 20 * ms, 20 * ms}, {"make", time.Hour, time.Second},
		{"unknown", time.Hour, 0}, {"Task", time.Hour, 0},
	} {
		inBubble(t, func(t *testing.T, r *rig) {
			r.On("slow").Takes(test.takes)
			defer r.start(t.Context(), batch.Options{Tools: hostTools()}, batchtest.Call("slow", test.tool))()
			began := time.Now()
			r.run(batch.Options{}, edit("edit", "dir/a"))
			assert.Equal(t, test.want, time.Since(began), test)
		})
	}
}

func TestACommandWaitsForAQuickEditInAnyRoot(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		other := resolvedTempDir(t)
		r.On("edit").Takes(20 * ms)
		defer r.start(t.Context(), batch.Options{Root: other}, edit("edit", filepath.Join(other, "a")))()
		r.run(batch.Options{Tools: hostTools()}, batchtest.Call("elsewhere", "make"))
		r.run(batch.Options{Tools: hostTools(), Roots: []string{other}}, batchtest.Call("sed", "make"))
		r.Overlapped("edit", "elsewhere")
		r.InOrder("edit", "sed")
	})
}

func TestABriefLockEndsWithANestedBatchAndComesBackAfterAPrompt(t *testing.T) {
	for want, first := range map[time.Duration]func(context.Context){
		0:       func(ctx context.Context) { batch.ExecutorOf(ctx).Run(ctx, []batch.Call{edit("nested", "a")}) },
		20 * ms: func(ctx context.Context) { _ = batch.Ask(ctx, func(context.Context) error { return nil }) },
	} {
		inBubble(t, func(t *testing.T, r *rig) {
			r.then("sed", func(ctx context.Context, _ batch.Call) {
				first(ctx)
				time.Sleep(20 * ms)
			})
			defer r.start(t.Context(), batch.Options{Tools: hostTools()}, batchtest.Call("sed", "make"))()
			began := time.Now()
			r.run(batch.Options{}, edit("edit", "a"))
			assert.Equal(t, want, time.Since(began))
		})
	}
}

func TestABriefLockIsGivenUpForAPromptOrIdleAndTakenAgain(t *testing.T) {
	for _, pause := range []func(context.Context, prompt) error{batch.Ask, batch.Idle} {
		inBubble(t, func(t *testing.T, r *rig) {
			r.then("sed", func(ctx context.Context, _ batch.Call) {
				assert.NoError(t, pause(ctx, func(ctx context.Context) error {
					time.Sleep(time.Minute / 2)
					assert.NoError(t, batch.Idle(ctx, yes))
					return sleep(ctx, time.Minute/2)
				}))
				time.Sleep(20 * ms)
			})
			defer r.start(t.Context(), batch.Options{Tools: hostTools()}, batchtest.Call("sed", "make"))()
			began := time.Now()
			for _, at := range []time.Duration{0, time.Minute/2 + ms} {
				time.Sleep(at)
				r.run(batch.Options{}, edit("during", "a"))
				assert.Equal(t, at, time.Since(began))
			}
			time.Sleep(time.Minute / 2)
			r.run(batch.Options{}, edit("after", "a"))
			assert.Equal(t, time.Minute+20*ms, time.Since(began))
		})
	}
}
