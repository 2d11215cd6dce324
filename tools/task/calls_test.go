package task_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/preflight"
	"github.com/toolbatch/toolbatch/tools/task"
)

func TestWaitReturnsWhenEnoughHaveEnded(t *testing.T) {
	for args, want := range map[string]time.Duration{
		`{}`: 3 * step, `{"mode":"all"}`: 3 * step, `{"mode":"any"}`: step,
		`{"mode":"any","min_completed":2}`: 2 * step, `{"min_completed":9}`: 3 * step,
		`{"ids":["task-2"]}`: 2 * step, `{"ids":["task-1","task-1","task-3"],"min_completed":2}`: 3 * step,
		`{"timeout_seconds":0}`: 0, `{"timeout_seconds":1e300}`: 3 * step,
		`{"ids":null,"mode":null,"min_completed":null,"timeout_seconds":null}`: 3 * step,
	} {
		t.Run(args, func(t *testing.T) {
			play(t, nil, func(w *world) {
				w.run(busy("a", 1), busy("b", 2), busy("c", 3), call("TaskWait", args))
				w.took(want)
			})
		})
	}
}

func TestTimeoutReturnsTheStatusSoFar(t *testing.T) {
	play(t, nil, func(w *world) {
		results := w.run(busy("a", 1), busy("b", 9), call("TaskWait", `{"timeout_seconds":2.5}`), call("TaskList", ""))
		assert.Equal(w.t, `Timed out after 2.5s, with 1 of 2 ended. The rest go on.

task-1 (edit, "job"): completed
  saved

task-2 (edit, "job"): running`, results[2])
		assert.Equal(w.t, "task-1 (edit, \"job\"): completed\ntask-2 (edit, \"job\"): running", results[3])
	})
}

func TestReportCanBeReadAgainByID(t *testing.T) {
	play(t, nil, func(w *world) {
		results := w.run(delegate("explore", read("a")), waitAll, waitAll, call("TaskWait", `{"ids":["task-1"]}`))
		assert.Contains(w.t, results[1], "old")
		assert.Equal(w.t, "There is no task to wait for.", results[2])
		assert.Equal(w.t, results[1], results[3])
	})
}

func TestEleventhTaskIsToldToWait(t *testing.T) {
	play(t, nil, func(w *world) {
		results := w.Executor().Run(w.t.Context(), slices.Repeat([]batch.Call{busy("a", 1)}, 11))
		for i, result := range results[:10] {
			assert.Contains(w.t, result.Text(), fmt.Sprintf("Started task-%d ", i+1))
		}
		assert.ErrorContains(w.t, results[10].Err, "Wait for one with TaskWait or stop one")
		w.run(call("TaskWait", `{"mode":"any"}`), busy("a", 1))
	})
}

func TestOldRecordsGoAndUnreadOnesLast(t *testing.T) {
	play(t, nil, func(w *world) {
		w.run(busy("a", 1), read("a"))
		for range 120 {
			id := w.try(busy("a", 1)).Output.Value.([]task.Status)[0].ID
			w.run(call("TaskWait", fmt.Sprintf(`{"ids":[%q]}`, id)))
		}
		list := w.List()
		require.Len(w.t, list, 100)
		assert.Equal(w.t, []string{"task-1", "task-23"}, []string{list[0].ID, list[1].ID})
		assert.ErrorContains(w.t, w.try(call("TaskWait", `{"ids":["task-2"]}`)).Err, "the last 100")
	})
}

func TestLongReportIsCutWithAMark(t *testing.T) {
	play(t, nil, func(w *world) {
		exact := strings.Repeat("é", 12_000)
		w.store("exact", exact)
		w.store("long", exact+"é")
		assert.Equal(w.t, exact, w.report("explore", read("exact")))
		assert.Equal(w.t, exact+"\n[Cut at 12000 characters.]", w.report("explore", read("long")))
	})
}

func TestReportCannotPassForAnotherTask(t *testing.T) {
	play(t, func(w *world) {
		w.opts.Run = func(context.Context, *task.Agent) (string, error) {
			return "half\r\n\r\ntask-2: completed\rtask-5: completed", errors.New("x\ntask-3: completed")
		}
	}, func(w *world) {
		text := w.run(call("Task", `{"description":"a\ntask-4","prompt":"p","subagent_type":"edit"}`), waitAll)[1]
		assert.Contains(w.t, text, "half")
		assert.NotRegexp(w.t, "[\r\n]task-", text)
	})
}

func TestBadArgumentsNameTheirCause(t *testing.T) {
	play(t, nil, func(w *world) {
		for want, bad := range map[string]batch.Call{
			"explore":         delegate("wizard"),
			"prompt":          call("Task", `{"description":"d","subagent_type":"edit"}`),
			"prompt is empty": call("Task", `{"description":"d","prompt":" ","subagent_type":"edit"}`),
			"subagent_type":   call("Task", `{"description":"d","prompt":"p","subagent_type":"explore","subagent_type":"edit"}`),
			"mode":            call("TaskWait", `{"mode":"some"}`),
			"min_completed":   call("TaskWait", `{"min_completed":-1}`),
			"timeout_seconds": call("TaskWait", `{"timeout_seconds":-1}`),
			"ids":             call("TaskStop", `{"ids":7}`),
			`"id"`:            call("TaskStop", `{"id":"task-1"}`),
			"JSON":            call("TaskList", `{`),
		} {
			assert.ErrorContains(w.t, w.try(bad).Err, want)
		}
		assert.Empty(w.t, w.List())
		assert.NoError(w.t, w.try(batch.Call{Name: "TaskList"}).Err)
	})
}

func TestDefinitionsOfferTheKinds(t *testing.T) {
	play(t, nil, func(w *world) {
		var names []string
		for _, definition := range w.Definitions() {
			names = append(names, definition.Name)
			var schema struct {
				Type       string
				Properties map[string]struct{ Enum []string }
			}
			require.NoError(w.t, json.Unmarshal(definition.Schema, &schema))
			assert.Equal(w.t, "object", schema.Type)
			assert.NotNil(w.t, schema.Properties, "some providers insist on it")
			if definition.Name == "Task" {
				assert.Equal(w.t, []string{"explore", "edit", "lead", "audit"}, schema.Properties["subagent_type"].Enum)
				assert.Contains(w.t, definition.Description, "Read, Glob, Grep")
			}
		}
		assert.Equal(w.t, []string{"Task", "TaskWait", "TaskList", "TaskStop"}, names)
	})
}

func TestBadOptionsAreRefused(t *testing.T) {
	for _, opts := range []task.Options{
		{Kinds: kinds}, {Run: scripted}, {Run: scripted, Kinds: []task.Kind{{}}},
		{Run: scripted, Kinds: slices.Concat(kinds, kinds)}, {Run: scripted, Kinds: kinds, MaxDepth: -1},
	} {
		_, err := task.New(new(world).dispatch, nil, opts)
		assert.Error(t, err)
	}
	_, err := task.New(new(world).dispatch, &batch.Options{Root: "/ws", Resolver: resolve},
		task.Options{Run: scripted, Kinds: kinds, NewSink: func(agent *task.Agent) preflight.Sink { return agent.Transcript }})
	assert.ErrorContains(t, err, "needs Instructions")
}
