package task_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/preflight"
	"github.com/toolbatch/toolbatch/tools/shell"
	"github.com/toolbatch/toolbatch/tools/task"
)

func TestDelegateCannotLeaveItsList(t *testing.T) {
	var asked []string
	recordName := func(_ context.Context, call *batch.Call) error {
		asked = append(asked, call.Name)
		return nil
	}
	for _, before := range []func(context.Context, *batch.Call) error{nil, recordName} {
		play(t, func(w *world) { w.base.Before = before }, func(w *world) {
			report := w.report("explore", write("a", "new"), call("Undeclared", ""), busy("a", 1), read("a"))
			assert.Equal(w.t, 3, strings.Count(report, "its tools are Read, Glob, Grep"), report)
			assert.Equal(w.t, "old", w.file("a"))
		})
	}
	assert.ElementsMatch(t, []string{"Task", "TaskWait", "Read"}, asked)
}

func TestMiddlewareNeverSeesACallOutsideTheKind(t *testing.T) {
	play(t, func(w *world) {
		w.base.Wrap = func(next batch.Dispatcher) batch.Dispatcher {
			return func(ctx context.Context, call batch.Call) (batch.Output, error) {
				if call.Name == "Deploy" {
					return batch.Output{Text: "deployed"}, nil
				}
				return next(ctx, call)
			}
		}
	}, func(w *world) {
		assert.Equal(w.t, []string{"deployed"}, w.run(call("Deploy", "")))
		assert.Contains(w.t, w.report("explore", call("Deploy", "")), "cannot use")
	})
}

func TestRewritingCannotWidenAKind(t *testing.T) {
	for _, c := range [][3]string{{"explore", "Write", "cannot use"}, {"edit", "Undeclared", "cannot use"}, {"audit", "Write", "read-only"}} {
		play(t, func(w *world) {
			w.base.Before = func(_ context.Context, call *batch.Call) error {
				if call.Name == "Read" {
					call.Name = c[1]
				}
				return nil
			}
		}, func(w *world) {
			assert.Contains(w.t, w.report(c[0], read("a")), c[2])
			w.took(0)
		})
	}
}

func TestNestedDelegateGetsNoMoreThanItsStarter(t *testing.T) {
	play(t, nil, func(w *world) {
		inner := delegate("edit", write("a", "new"), edit("b", "allowed"))
		assert.Contains(w.t, w.report("lead", inner, waitAll), `cannot use "Write"`)
		assert.Contains(w.t, w.report("audit", inner, waitAll), "read-only")
		assert.Equal(w.t, "old", w.file("a"))
		assert.Equal(w.t, "allowed", w.file("b"))
	})
}

func TestReadOnlyKindRunsOnlyReadOnlyCommands(t *testing.T) {
	play(t, func(w *world) { w.base.Tools = map[string]batch.Tool{"Bash": shell.Tool("command")} }, func(w *world) {
		assert.Empty(w.t, w.report("audit", call("Bash", `{"command":"ls"}`)))
		assert.Contains(w.t, w.report("audit", call("Bash", `{"command":"touch a"}`)), "read-only")
		assert.Contains(w.t, w.report("audit", read("a")), "read-only", "Read is undeclared here")
	})
}

// lint reads, unless it is told to fix.
func lint(call batch.Call) (batch.Access, error) {
	if strings.Contains(string(call.Args), `"fix":true`) {
		return batch.Writes("path")(call)
	}
	return batch.Reads("path")(call)
}

func TestKindIsWritableUnlessAllItsToolsAreReads(t *testing.T) {
	for tools, want := range map[string]bool{
		"": true, "view find web": true, "view save": false, "view Bash": false, "view Undeclared": false, "view Task": false,
		"view lint": false, "view promised": true, "view notes": false, "view lookup": true,
	} {
		play(t, func(w *world) {
			w.base.Tools = map[string]batch.Tool{
				"view": batch.Reads("filename"), "find": batch.Searches("dir"), "web": batch.Always(batch.KindRead),
				"save": batch.Writes("filename"), "Bash": shell.Tool("command"),
				"lint": lint, "promised": batch.ReadOnly(lint),
				"notes": batch.Apart(batch.KindWrite, "notes"), "lookup": batch.Apart(batch.KindRead),
			}
			w.opts.Kinds = []task.Kind{{Name: "k", Tools: strings.Fields(tools)}}
			w.opts.Run = func(_ context.Context, agent *task.Agent) (string, error) {
				assert.Equal(w.t, want, agent.ReadOnly, tools)
				return "ran", nil
			}
		}, func(w *world) { assert.Equal(w.t, "ran", w.report("k")) })
	}
}

func TestNestingEndsAtMaxDepth(t *testing.T) {
	nest := delegate("lead", delegate("lead", read("a"), waitAll), waitAll)
	play(t, nil, func(w *world) { assert.Contains(w.t, w.report("lead", nest, waitAll), "nest at most 2 deep") })
	play(t, func(w *world) { w.opts.MaxDepth = 3 }, func(w *world) {
		assert.Contains(w.t, w.report("lead", nest, waitAll), "old")
	})
}

func TestAgentSeesOnlyItsOwnDelegates(t *testing.T) {
	play(t, nil, func(w *world) {
		results := w.run(busy("a", 3), delegate("lead", call("TaskStop", `{"ids":["task-1"]}`), call("TaskStop", ""), call("TaskList", "")), waitAll)
		assert.Contains(w.t, results[2], "There are no tasks.")
		assert.Equal(w.t, "old+++", w.file("a"))
	})
}

func TestParentsBeforeGovernsEveryDepth(t *testing.T) {
	play(t, func(w *world) {
		w.base.Before = func(ctx context.Context, call *batch.Call) error {
			if bound, _ := batch.Bound(ctx, *call); bound.Kind == batch.KindWrite {
				return errors.New("denied to " + task.AgentOf(ctx).ID)
			}
			return nil
		}
	}, func(w *world) {
		report := w.report("lead", edit("a", "x"), busy("a", 1), waitAll)
		assert.Contains(w.t, report, "denied to task-1")
		assert.Contains(w.t, report, "denied to task-2")
		assert.Equal(w.t, "old", w.file("a"))
	})
}

func TestPromptsAndEventsComeOneAtATime(t *testing.T) {
	var prompts, events, promptCount, eventCount int // unguarded, for the race detector too
	alone := func(open, count *int) {
		*open++
		*count++
		time.Sleep(time.Millisecond)
		assert.Equal(t, 1, *open)
		*open--
	}
	play(t, func(w *world) {
		w.base.Before = func(context.Context, *batch.Call) error { alone(&prompts, &promptCount); return nil }
		w.base.OnEvent = func(batch.Event) { alone(&events, &eventCount) }
	}, func(w *world) {
		w.run(busy("a", 2), busy("b", 2), delegate("lead", busy("c", 2), waitAll))
		w.run(read("x"), waitAll)
	})
	assert.Equal(t, 13, promptCount)
	assert.Greater(t, eventCount, 13*3)
}

func TestBeforeMayRunABatchOfItsOwn(t *testing.T) {
	play(t, func(w *world) {
		w.base.Before = func(ctx context.Context, call *batch.Call) error {
			if call.Name != "Edit" {
				return nil
			}
			return errors.New("preview: " + batch.ExecutorOf(ctx).Run(ctx, []batch.Call{read("a")})[0].Text())
		}
	}, func(w *world) { assert.Equal(w.t, "preview: old", w.report("edit", edit("a", "x"))) })
}

func TestPromptsBegunUnderAPromptOverlapNoOther(t *testing.T) {
	var open atomic.Int32
	play(t, func(w *world) {
		w.base.Before = func(ctx context.Context, call *batch.Call) error {
			if call.Name == "Edit" { // hands the review to a delegate, and does not wait for it
				batch.ExecutorOf(ctx).Run(ctx, []batch.Call{delegate("explore", read("a")), delegate("explore", read("b"))})
				return sleep(ctx, step/2)
			}
			if call.Name == "Read" {
				defer open.Add(-1)
				assert.EqualValues(t, 1, open.Add(1))
				return sleep(ctx, 2*step)
			}
			return nil
		}
	}, func(w *world) { w.run(edit("a", "x"), read("c"), waitAll) })
}

func TestStopEndsAnOpenPromptAndTheQueueBehindIt(t *testing.T) {
	play(t, func(w *world) {
		w.base.Before = func(ctx context.Context, _ *batch.Call) error {
			if task.AgentOf(ctx) == nil {
				return nil
			}
			return sleep(ctx, time.Hour)
		}
		w.opts.Run = func(ctx context.Context, agent *task.Agent) (string, error) {
			time.Sleep(step / 2) // or the second Task could queue behind the first one's prompt
			return scripted(ctx, agent)
		}
	}, func(w *world) {
		w.run(busy("a", 1), busy("b", 1))
		time.Sleep(step)
		w.Stop()
		w.took(step)
	})
}

func sections(prompt *preflight.Transcript) (names []string) {
	for _, entry := range prompt.Entries() {
		names = append(names, entry.Name)
	}
	return names
}

func TestDelegatesReadsChangeOnlyItsOwnPrompt(t *testing.T) {
	var parent preflight.Transcript
	var prompts sync.Map
	play(t, func(w *world) {
		w.withRules(&parent)
		w.opts.Run = func(ctx context.Context, agent *task.Agent) (string, error) {
			defer func() { prompts.Store(agent.ID, sections(agent.Transcript)) }()
			return scripted(ctx, agent)
		}
	}, func(w *world) {
		w.run(read("a/x"), delegate("explore", read("b/x"), write("a/refused", "")))
		w.run(delegate("lead", delegate("explore", read("c/x")), waitAll), waitAll)
	})
	assert.Equal(t, []string{`rules:"a"`}, sections(&parent))
	for id, want := range map[string][]string{"task-1": {`rules:"b"`}, "task-2": nil, "task-3": {`rules:"c"`}} {
		got, _ := prompts.Load(id)
		assert.Equal(t, want, got, id)
	}
}

func TestSinkInTheParentsContextIsNotInherited(t *testing.T) {
	var parent, own preflight.Transcript
	for _, newSink := range []func(*task.Agent) preflight.Sink{nil, func(*task.Agent) preflight.Sink { return &own }} {
		play(t, func(w *world) {
			w.withRules(nil)
			w.opts.NewSink = newSink
		}, func(w *world) {
			w.Executor().Run(preflight.WithSink(w.t.Context(), &parent), []batch.Call{delegate("explore", read("b/x")), waitAll})
		})
	}
	assert.Empty(t, sections(&parent))
	assert.Equal(t, []string{`rules:"b"`}, sections(&own))
}
