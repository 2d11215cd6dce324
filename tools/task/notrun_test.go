package task_test

import (
	"bytes"
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/tools/task"
)

func TestACallOutsideTheKindIsReportedAsNotRun(t *testing.T) {
	play(t, func(w *world) {
		w.opts.Run = func(ctx context.Context, agent *task.Agent) (string, error) {
			for _, result := range agent.Executor.Run(ctx, []batch.Call{call("Undeclared", ""), write("a", "x"), call("Write", "{")}) {
				assert.Equal(w.t, batch.StatusRejected, result.Status)
				assert.ErrorContains(w.t, result.Err, "cannot use")
			}
			return "checked", nil
		}
	}, func(w *world) { assert.Equal(w.t, "checked", w.report("explore")) })
}

func TestACallThatLosesTheRaceWithStopIsReportedAsNotRun(t *testing.T) {
	var results []batch.Result
	play(t, func(w *world) {
		w.opts.Run = func(ctx context.Context, agent *task.Agent) (string, error) {
			// The second call is prepared, and only the grant can keep it from starting.
			results = agent.Executor.Run(context.WithoutCancel(ctx), []batch.Call{edit("a", "1"), edit("a", "2")})
			return "", nil
		}
	}, func(w *world) {
		w.run(delegate("edit"))
		synctest.Wait()
		w.Stop()
		assert.Equal(w.t, batch.StatusSucceeded, results[0].Status)
		assert.Equal(w.t, batch.StatusRejected, results[1].Status)
		assert.Equal(w.t, "old1", w.file("a"))
	})
}

func TestAPauseInADelegateIsItsRunsToResume(t *testing.T) {
	approved := false
	play(t, func(w *world) {
		w.base.Before = func(_ context.Context, call *batch.Call) error {
			if call.Name == "Edit" && !approved {
				return batch.ErrPause
			}
			return nil
		}
		w.opts.Run = func(ctx context.Context, agent *task.Agent) (string, error) {
			var journal bytes.Buffer
			b := agent.Executor.Begin(ctx)
			b.Journal(&journal)
			b.Add(edit("a", "+"))
			assert.Equal(w.t, batch.StatusPaused, b.Finish(nil)[0].Status)
			time.Sleep(time.Hour)
			approved = true
			b, err := agent.Executor.Resume(ctx, &journal)
			require.NoError(w.t, err)
			return b.Finish(nil)[0].Text(), nil
		}
	}, func(w *world) {
		assert.Equal(w.t, "old+", w.run(delegate("edit"), read("a"))[1])
	})
}
