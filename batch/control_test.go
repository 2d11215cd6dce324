package batch_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/toolbatch/toolbatch/batch"
)

// settlesAfter makes a fake a background delegate.
func (r *rig) settlesAfter(id string, d time.Duration) {
	r.then(id, func(ctx context.Context, _ batch.Call) { time.AfterFunc(d, batch.Started(ctx)) })
}

func TestStartedDoesNothingInAControlOrAReadOnlyDelegate(t *testing.T) {
	for _, tools := range []string{"TaskList Read", "explore Edit"} {
		inBubble(t, func(t *testing.T, r *rig) {
			r.settlesAfter("0", time.Hour)
			assert.Equal(t, 40*ms, r.timed(batch.Options{Tools: hostTools()}, named(tools)...))
		})
	}
}

func TestAControlPassesCallsThatWaitForADelegateToSettle(t *testing.T) {
	underEachPolicy(t, func(t *testing.T, r *rig, policy batch.Policy) {
		r.settlesAfter("0", 30*ms)
		var hooks []string
		r.timed(batch.Options{Policy: policy, Before: func(_ context.Context, call *batch.Call) error {
			hooks = append(hooks, call.ID)
			return nil
		}}, named("Task Read Edit TaskList TaskStop Read")...)
		assert.Equal(t, []string{"0", "3", "4", "1", "2", "5"}, hooks)
		r.InOrder("0", "3", "4", "1", "2", "5")
	})
}

func TestAControlPassesNoDelegate(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.settlesAfter("0", time.Second)
		r.timed(batch.Options{}, named("Task Read Task TaskStop")...)
		r.InOrder("0", "1", "2", "3")
	})
}

func TestAControlThatBeforeRewritesGoesBackToItsPlace(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.settlesAfter("0", time.Second)
		asked := 0
		r.timed(batch.Options{Before: func(_ context.Context, call *batch.Call) error {
			if call.ID == "2" {
				asked++
				call.Name = "Edit"
			}
			return nil
		}}, named("Task Read TaskStop")...)
		r.InOrder("0", "1", "2")
		assert.Equal(t, 1, asked)
	})
}

func TestLaterCallsDependOnAControlThatPassed(t *testing.T) {
	for cause, want := range map[error][]string{
		errDenied:      {"succeeded", "succeeded", "rejected", "skipped"},
		batch.ErrPause: {"succeeded", "succeeded", "paused", "paused"},
	} {
		inBubble(t, func(t *testing.T, r *rig) {
			r.settlesAfter("0", time.Second)
			assert.Equal(t, want, statuses(r.run(batch.Options{SkipAfterFailure: true, Before: answering("2", cause)}, named("Task Read TaskStop Read")...)))
		})
	}
}
