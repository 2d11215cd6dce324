package task_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/tools/task"
)

func TestTaskStopInTheSameBatchStopsAWritableTask(t *testing.T) {
	for _, args := range []string{`{"ids":["task-1"]}`, `{}`} {
		underEachPolicy(t, func(w *world) {
			assert.Contains(w.t, w.run(busy("a", 100), call("TaskStop", args), read("a"))[1], "stopped")
			assert.Contains(w.t, []string{"old", "old+"}, w.file("a"))
			assert.Equal(w.t, []task.State{task.Stopped}, w.states())
		})
	}
}

func TestTaskStopSparesTheOthers(t *testing.T) {
	play(t, nil, func(w *world) {
		w.run(busy("a", 5))
		w.run(busy("b", 5))
		assert.ErrorContains(w.t, w.try(call("TaskStop", `{"ids":["task-2","task-9"]}`)).Err, `no task "task-9"`)
		w.run(call("TaskStop", `{"ids":["task-1"]}`), waitAll, call("TaskStop", `{"ids":["task-2"]}`))
		assert.Equal(w.t, []task.State{task.Stopped, task.Completed}, w.states())
	})
}

func TestStoppingTheParentDrainsRunningWrites(t *testing.T) {
	play(t, nil, func(w *world) {
		w.run(busy("a", 100), delegate("lead", busy("b", 100), waitAll))
		time.Sleep(step / 2)
		w.Stop()
		w.took(step)
		assert.Equal(w.t, "old+", w.file("a"))
		assert.Equal(w.t, "+", w.file("b"), "a nested delegate")
		assert.Equal(w.t, []task.State{task.Stopped, task.Stopped}, w.states())

		assert.Equal(w.t, "old+", w.report("explore", read("a")), "the team is still usable")
		w.run(busy("a", 100))
		assert.NoError(w.t, w.Close())
		assert.NotContains(w.t, w.states(), task.Running)
		assert.ErrorContains(w.t, w.try(busy("a", 1)).Err, "shutting down")
	})
}

func TestDelegateSettlesOnlyAfterItsOwnDelegates(t *testing.T) {
	play(t, func(w *world) { w.opts.MaxRunning = 2 }, func(w *world) {
		lead := delegate("lead", busy("a", 100), call("TaskWait", `{"timeout_seconds":1.5}`))
		w.run(lead, waitAll)
		assert.Equal(w.t, "old++", w.file("a"))
		w.run(busy("b", 1), busy("c", 1))
		time.Sleep(time.Minute)
		assert.Equal(w.t, "old++", w.file("a"), "the orphan was stopped")
	})
}

func TestCallsLeftRunningAreDrained(t *testing.T) {
	play(t, func(w *world) {
		w.opts.Run = func(ctx context.Context, agent *task.Agent) (string, error) {
			go func() { _, _ = scripted(ctx, agent) }()
			return "done", sleep(ctx, step/2)
		}
	}, func(w *world) {
		w.run(busy("a", 5), waitAll)
		assert.Equal(w.t, "old+", w.file("a"))
	})
}

func TestDeafDelegateIsGivenUpAndCanDoNothingMore(t *testing.T) {
	late := func(w *world) {
		w.base.Before = func(ctx context.Context, _ *batch.Call) error {
			assert.Nil(t, task.AgentOf(ctx), "the user was asked on behalf of a stopped delegate")
			return nil
		}
		w.opts.Run = func(ctx context.Context, agent *task.Agent) (string, error) {
			time.Sleep(time.Minute)
			return scripted(context.WithoutCancel(ctx), agent)
		}
	}
	play(t, late, func(w *world) {
		assert.Contains(w.t, w.run(busy("a", 1), call("TaskStop", ""))[1], "had not returned")
		w.took(10 * time.Second)
		time.Sleep(time.Hour)
		assert.Equal(w.t, "old", w.file("a"))
	})
}

func TestCanceledWaitLeavesTheDelegateRunning(t *testing.T) {
	play(t, nil, func(w *world) {
		ctx, cancel := context.WithTimeout(w.t.Context(), step)
		defer cancel()
		results := w.Executor().Run(ctx, []batch.Call{busy("a", 3), waitAll})
		assert.ErrorIs(w.t, results[1].Err, context.DeadlineExceeded)
		w.took(step)
		assert.Contains(w.t, w.run(waitAll)[0], "completed")
	})
}

func TestInterruptWhileATaskStartsLeavesNoDelegate(t *testing.T) {
	interrupt := func() {}
	play(t, func(w *world) {
		w.base.Wrap = func(next batch.Dispatcher) batch.Dispatcher {
			return func(ctx context.Context, call batch.Call) (batch.Output, error) {
				interrupt()
				return next(ctx, call)
			}
		}
	}, func(w *world) {
		ctx, cancel := context.WithCancel(w.t.Context())
		defer cancel()
		interrupt = func() { cancel(); w.Stop() }
		assert.ErrorIs(w.t, w.Executor().Run(ctx, []batch.Call{busy("a", 1)})[0].Err, context.Canceled)
		assert.Empty(w.t, w.List())
	})
}

func TestAReportSaysThatACallWasLeftRunning(t *testing.T) {
	play(t, func(w *world) {
		w.base.Wrap = func(next batch.Dispatcher) batch.Dispatcher {
			return func(ctx context.Context, call batch.Call) (batch.Output, error) {
				if call.Name == "Edit" {
					time.Sleep(time.Minute)
				}
				return next(ctx, call)
			}
		}
	}, func(w *world) {
		w.run(busy("a", 1))
		time.Sleep(step)
		assert.Contains(w.t, w.run(call("TaskStop", ""))[0], "still running, and its outcome is unknown")
		time.Sleep(time.Hour)
	})
}

func TestStopReachesNestedDelegatesInOneStep(t *testing.T) {
	for range 50 { // the supervisor of the outer one stops it too, but a moment later
		play(t, func(w *world) {
			nested := make(chan func() error)
			w.opts.Run = func(ctx context.Context, agent *task.Agent) (string, error) {
				if agent.Depth == 2 {
					nested <- ctx.Err
					return "", sleep(ctx, time.Hour)
				}
				_, _ = scripted(ctx, agent)
				nestedErr := <-nested
				<-ctx.Done()
				w.List() // waits until the stop is complete
				assert.Error(t, nestedErr())
				return "", nil
			}
		}, func(w *world) {
			w.run(delegate("lead", busy("a", 1)))
			time.Sleep(step)
			w.Stop()
		})
	}
}
