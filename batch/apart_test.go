package batch_test

import (
	"context"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/batchtest"
)

// named makes a call of each tool, all on one file, with its index as its ID.
func named(tools string) []batch.Call {
	var calls []batch.Call
	for i, name := range strings.Fields(tools) {
		calls = append(calls, batchtest.Call(strconv.Itoa(i), name, "path", "a"))
	}
	return calls
}

func TestCallsThatTouchNoFileAndReadOnlyDelegatesWaitLittle(t *testing.T) {
	for tools, rounds := range map[string]int{
		"Agent fetch Agent": 1, "explore Read explore": 1, "explore Task explore": 1, "Grep explore": 1,
		"fetch todos fetch": 1, "fetch make": 1, "make fetch": 1, "Edit todos": 1, "list list": 1, "Read fetch Read": 1,
		"todos list": 2, "list todos": 2, "todos todos": 2, "fetch unknown fetch": 3, "unknown make fetch": 2,
		"explore Edit": 2, "Edit explore": 2, "explore make": 2, "make explore": 2, "explore TaskWait": 2, "Task Read": 2,
		"explore Edit make explore": 4, "make Read todos todos": 2, "make Read unknown fetch": 4,
	} {
		for _, policy := range []batch.Policy{batch.Segments, batch.Paths} {
			inBubble(t, func(t *testing.T, r *rig) {
				assert.Equal(t, time.Duration(rounds)*20*ms, r.timed(batch.Options{Policy: policy, Tools: hostTools()}, named(tools)...), "%s, %v", tools, policy)
			})
		}
	}
}

func TestUnderSerialNothingIsApart(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		assert.Equal(t, 100*ms, r.timed(batch.Options{Policy: batch.Serial, Tools: hostTools()}, named("make Read fetch explore explore")...))
	})
}

func TestBeforeStillSeesACallThatIsApartInSourceOrder(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		var order []string
		r.timed(batch.Options{Tools: hostTools(), Before: func(_ context.Context, call *batch.Call) error {
			order = append(order, call.Name)
			return nil
		}}, named("make Read fetch")...)
		assert.Equal(t, []string{"make", "Read", "fetch"}, order)
	})
}

func TestResourcesAreLockedBetweenAgentsByExactName(t *testing.T) {
	tools := map[string]batch.Tool{"order": func(call batch.Call) (batch.Access, error) {
		id, _, _ := batch.StringArg(call.Args, "id")
		return batch.Apart(batch.KindWrite, id)(call)
	}}
	for other, same := range map[string]bool{"order:42": true, "ORDER:42": false, "order:42/x": false, "..": false, "": false} {
		inBubble(t, func(t *testing.T, r *rig) {
			r.On("first").Takes(time.Second)
			defer r.start(t.Context(), batch.Options{Tools: tools}, batchtest.Call("first", "order", "id", "order:42"))()
			began := time.Now()
			r.run(batch.Options{Tools: tools, Root: t.TempDir()}, batchtest.Call("second", "order", "id", other))
			assert.Equal(t, same, time.Since(began) > 0, other)
		})
	}
}

func TestAWriteThatIsApartWaitsForTheEndOfTheResponse(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		b := r.executor(batch.Options{Tools: hostTools()}).Begin(t.Context())
		for _, call := range named("todos make Read fetch") {
			time.Sleep(ms)
			b.Add(call)
		}
		time.Sleep(ms)
		assert.Equal(t, []string{"skipped", "skipped", "skipped", "succeeded"}, statuses(b.Finish(errTool)))
	})
}

func TestWrongDeclarationsAreRejected(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		many := make([]string, 10_001)
		for want, tool := range map[string]batch.Tool{
			"declaration is wrong": batch.Apart(batch.KindBarrier),
			"declared read-only":   batch.ReadOnly(batch.Writes("path")),
			"over the limit":       func(batch.Call) (batch.Access, error) { return batch.Access{Kind: batch.KindRead, Reads: many}, nil },
		} {
			result := r.run(batch.Options{Tools: map[string]batch.Tool{"t": tool}}, named("t")...)[0]
			assert.Equal(t, batch.StatusRejected, result.Status)
			assert.ErrorContains(t, result.Err, want)
		}
	})
}

func TestAPlanSaysWhyACallIsABarrier(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		steps := r.executor(batch.Options{Tools: hostTools()}).Plan(t.Context(), append(named("todos list"), edit("", "no/../a"), raw("Read", "{}")))
		assert.Equal(t, `"list": read (apart) "todos"; waits for #0 (resource "todos")`, steps[1].String())
		assert.Contains(t, steps[2].String(), "no certain place")
		assert.Contains(t, steps[3].String(), "a path is missing")
	})
}
