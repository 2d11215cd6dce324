package task_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/batchtest"
	"github.com/toolbatch/toolbatch/tools"
	"github.com/toolbatch/toolbatch/tools/task"
)

func TestADelegatesDirectReadIsNotItsParents(t *testing.T) {
	root := t.TempDir()
	save := func(text string) { require.NoError(t, os.WriteFile(filepath.Join(root, "a"), []byte(text), 0o644)) }
	set, err := tools.Open(root, nil)
	require.NoError(t, err)
	defer set.Close()
	readDirectly := func(ctx context.Context, _ *task.Agent) (string, error) {
		output, err := set.Dispatch(ctx, batchtest.Call("", "Read", "file_path", "a"))
		return output.Text, err
	}
	team, err := task.New(set.Dispatch, set.Options(), task.Options{Kinds: kinds, Run: readDirectly})
	require.NoError(t, err)
	defer team.Close()

	save("old")
	_, err = readDirectly(t.Context(), nil)
	require.NoError(t, err)
	save("the user's")
	results := team.Executor().Run(t.Context(), []batch.Call{
		batchtest.Call("", "Task", "description", "look", "prompt", "look", "subagent_type", "explore"),
		batchtest.Call("", "TaskWait"),
	})
	require.Contains(t, results[1].Text(), "the user's")
	_, err = set.Dispatch(t.Context(), batchtest.Call("", "Write", "file_path", "a", "content", "new"))
	assert.ErrorIs(t, err, tools.ErrChanged)
}
