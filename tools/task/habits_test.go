package task_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/tools/task"
)

func TestTaskTakesTheArgumentsOfOtherClients(t *testing.T) {
	for want, kinds := range map[string][]task.Kind{
		"first":           {{Name: "first"}, {Name: "second"}},
		"general-purpose": {{Name: "first"}, {Name: "general-purpose"}},
	} {
		play(t, func(w *world) {
			w.opts.Kinds = kinds
			w.opts.Run = func(ctx context.Context, agent *task.Agent) (string, error) {
				<-ctx.Done()
				return agent.Kind + " on " + agent.Model, nil
			}
		}, func(w *world) {
			start := call("Task", `{"description":"d","prompt":"p","model":"small","run_in_background":true}`)
			w.run(start, start)
			assert.Error(w.t, w.try(call("TaskStop", `{"task_id":""}`)).Err)
			assert.Contains(w.t, w.run(call("TaskStop", `{"task_id":"task-2"}`))[0], want+" on small")
			assert.Equal(w.t, []task.State{task.Running, task.Stopped}, w.states())
		})
	}
}

func TestTaskStopPassesACallThatWaitsForTheDelegate(t *testing.T) {
	underEachPolicy(t, func(w *world) {
		texts := w.run(busy("b", 100), read("a"), call("TaskStop", ""))
		assert.Equal(w.t, "old", texts[1])
		assert.Equal(w.t, []task.State{task.Stopped}, w.states())
		assert.LessOrEqual(w.t, time.Since(w.begun), 2*step)
	})
}

func reporting(size int) func(*world) {
	return func(w *world) {
		w.opts.MaxRunning = 200
		w.opts.Run = func(context.Context, *task.Agent) (string, error) { return strings.Repeat("x", size), nil }
	}
}

func startMany(w *world, count int) {
	for range count {
		w.run(delegate("edit"))
	}
	time.Sleep(step)
}

func TestNoUnreadReportIsLostAmongManyTasks(t *testing.T) {
	for _, size := range []int{10, 12_000} {
		play(t, reporting(size), func(w *world) {
			startMany(w, 120)
			all := ""
			for more := true; more; {
				text := w.try(waitAll).Text()
				all, more = all+text, strings.Contains(text, "Call TaskWait again")
			}
			for i := range 120 {
				assert.Equal(w.t, 1, strings.Count(all, fmt.Sprintf("task-%d ", i+1)))
			}
			assert.NotContains(w.t, all, "bytes cut")
		})
	}
}

func TestReportsThatAreDroppedUnreadAreCounted(t *testing.T) {
	play(t, func(w *world) {
		reporting(1)(w)
		w.opts.MaxSettled = 1
	}, func(w *world) {
		startMany(w, 13)
		assert.Contains(w.t, w.run(waitAll)[0], "reports of 3 older tasks were dropped")
	})
}

func TestAReportThatTheBudgetCutsStaysUnread(t *testing.T) {
	play(t, func(w *world) {
		reporting(100)(w)
		w.base.Budget = 2000
	}, func(w *world) {
		startMany(w, 7)
		w.store("long", strings.Repeat("y", 5000))
		results := w.Executor().Run(w.t.Context(), []batch.Call{waitAll, read("long"), read("long"), read("long")})
		require.NotContains(w.t, results[0].Text(), "task-4 ")
		assert.Contains(w.t, w.try(waitAll).Text(), "task-4 ")
	})
}

func TestANestedTaskAtTheLimitIsNotToldToWait(t *testing.T) {
	play(t, func(w *world) { w.opts.MaxRunning = 1 }, func(w *world) {
		report := w.report("lead", delegate("explore"))
		assert.Contains(w.t, report, "do the work yourself")
		assert.NotContains(w.t, report, "TaskWait")
	})
}
