package task_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/tools/task"
)

func TestReadThenTask(t *testing.T) {
	underEachPolicy(t, func(w *world) {
		results := w.run(read("a"), delegate("edit", write("a", "new"), write("b", "new")))
		assert.Equal(w.t, "old", results[0])
		assert.Contains(w.t, results[1], "Started task-1")
		w.took(step)
		w.run(waitAll)
		assert.Equal(w.t, "new", w.file("a"))
	})
}

func TestTaskThenRead(t *testing.T) {
	underEachPolicy(t, func(w *world) {
		b := w.Executor().Begin(w.t.Context())
		b.Add(busy("a", 3))
		b.Add(read("a"))
		go b.Finish(nil)
		for i, result := range b.Results() {
			if i == 0 {
				w.took(0) // the notice does not wait
			} else {
				assert.Equal(w.t, "old+++", result.Text())
			}
		}
		w.took(4 * step)
	})
}

func TestTaskOnlyFanOut(t *testing.T) {
	underEachPolicy(t, func(w *world) {
		var calls []batch.Call
		for i := range 10 {
			calls = append(calls, busy(fmt.Sprint("file", i), 2))
		}
		w.run(calls...)
		w.took(0)
		w.run(waitAll)
		w.took(2 * step) // none of the ten waited for another
		for i := range 10 {
			assert.Equal(w.t, "++", w.file(fmt.Sprint("file", i)))
		}
	})
}

func TestReadOnlyBatch(t *testing.T) {
	underEachPolicy(t, func(w *world) {
		w.store("b", "other")
		assert.Equal(w.t, []string{"old", "other", "", "", "old"},
			w.run(read("a"), read("b"), call("Glob", ""), call("Grep", ""), read("a")))
		w.took(step)
	}, batch.Segments, batch.Paths)
}

func TestSamePathEditAndRead(t *testing.T) {
	underEachPolicy(t, func(w *world) {
		assert.Equal(w.t, "old12", w.run(edit("a", "1"), edit("./a", "2"), read("a"))[2])

		// In a later batch, only the lock keeps the parent from the delegate's torn file.
		w.run(delegate("edit", edit("a", "3")))
		time.Sleep(step / 2)
		assert.Equal(w.t, []string{"old123"}, w.run(read("a")))

		w.run(busy("a", 2), busy("a", 2), waitAll)
		assert.Equal(w.t, "old123++++", w.file("a"), "no delegate's edit is lost")
	})
}

func TestFailedDelegateReleasesRead(t *testing.T) {
	for want, fail := range map[string]func() error{
		"out of tokens": func() error { return errors.New("out of tokens") },
		"panic: boom":   func() error { panic("boom") },
		"Goexit":        func() error { runtime.Goexit(); return nil },
	} {
		play(t, func(w *world) {
			w.opts.Run = func(ctx context.Context, agent *task.Agent) (string, error) {
				_, _ = scripted(ctx, agent)
				return "", fail()
			}
		}, func(w *world) {
			results := w.run(busy("a", 1), read("a"), waitAll)
			assert.Equal(w.t, "old+", results[1])
			assert.Contains(w.t, results[2], want)
			assert.Equal(w.t, []task.State{task.Failed}, w.states())
			w.took(2 * step)
		})
	}
}

func TestReadDoesNotWaitForAReadOnlyTask(t *testing.T) {
	underEachPolicy(t, func(w *world) {
		w.run(delegate("explore", read("b")), delegate("audit", read("b")), read("a"))
		w.took(step)
	})
}

func TestDelegateOutlivesItsBatch(t *testing.T) {
	play(t, func(w *world) { w.base.Limit = 1 }, func(w *world) {
		ctx, cancel := context.WithCancel(w.t.Context())
		w.Executor().Run(ctx, []batch.Call{busy("b", 3)})
		cancel()
		w.run(read("a"))
		w.took(step)
		w.run(waitAll)
		w.took(3 * step)
		assert.Equal(w.t, []task.State{task.Completed}, w.states())
	})
}

func TestBrokenResponseStartsNoDelegate(t *testing.T) {
	play(t, nil, func(w *world) {
		b := w.Executor().Begin(w.t.Context())
		b.Add(busy("a", 1))
		time.Sleep(step)
		b.Finish(errors.New("connection reset"))
		assert.Empty(w.t, w.List())
	})
}
