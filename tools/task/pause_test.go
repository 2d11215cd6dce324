package task_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/tools/task"
)

// A paused Task would run again from its start, and repeat all that its delegate did.
func TestADelegateThatReturnsAPauseDoesNotPauseItsParent(t *testing.T) {
	play(t, func(w *world) {
		w.opts.Run = func(context.Context, *task.Agent) (string, error) { return "", batch.ErrPause }
	}, func(w *world) {
		texts := w.run(delegate("edit"), batch.Call{Name: "TaskWait", Args: []byte(`{}`)}, read("a"))
		assert.Contains(w.t, texts[1], "failed")
		assert.Equal(w.t, "old", texts[2])
	})
}
