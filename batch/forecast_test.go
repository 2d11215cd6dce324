package batch_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/toolbatch/toolbatch/batch"
)

func TestPlanSaysWhyEachCallWaitsAndRunsNothing(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		exec := r.executor(batch.Options{
			Policy:  batch.Paths,
			Before:  func(context.Context, *batch.Call) error { t.Error("Before ran"); return nil },
			OnEvent: func(batch.Event) { t.Error("OnEvent ran") },
		})
		steps := exec.Plan(t.Context(), []batch.Call{
			edit("0", "a"), edit("1", "b"), read("2", "a"), grep("3", "src"), raw("Read", "{"), raw("raed\x1b", "{}"),
		})
		r.NotStarted("0", "1", "2", "3")
		assert.Empty(t, steps[1].Waits)
		assert.Equal(t, []batch.Wait{{Cause: batch.CausePath, Path: r.path("a"), Calls: []int{0}}}, steps[2].Waits)
		assert.Equal(t, []batch.Wait{{Cause: batch.CauseSearch, Calls: []int{0, 1}}}, steps[3].Waits)
		assert.ErrorContains(t, steps[4].Err, "not valid JSON")
		assert.Equal(t, `"raed\x1b": barrier (unknown tool); waits for #0, #1, #2, #3 (kind)`, steps[5].String())
	})
}
