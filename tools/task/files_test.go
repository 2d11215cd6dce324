package task_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/preflight"
	"github.com/toolbatch/toolbatch/tools"
	"github.com/toolbatch/toolbatch/tools/task"
)

// builtIn returns the built-in tools on a real folder, where a, b and c have rules and a file x.
func builtIn(t *testing.T) *tools.Set {
	root := t.TempDir()
	for _, dir := range []string{"a", "b", "c"} {
		require.NoError(t, os.Mkdir(filepath.Join(root, dir), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(root, dir, "AGENTS.md"), []byte("rules of "+dir), 0o644))
		require.NoError(t, os.WriteFile(filepath.Join(root, dir, "x"), []byte("END\n"), 0o644))
	}
	set, err := tools.Open(root, nil)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, set.Close()) })
	return set
}

func onSet(t *testing.T, set *tools.Set, sink preflight.Sink, run func(context.Context, *task.Agent) (string, error)) *world {
	base := set.Options()
	base.Sink = sink
	team, err := task.New(set.Dispatch, base, task.Options{Kinds: kinds, Run: run})
	require.NoError(t, err)
	t.Cleanup(team.Stop)
	return &world{Team: team, t: t}
}

func TestDirectReadsChangeOnlyTheCallersPrompt(t *testing.T) {
	set := builtIn(t)
	var parent preflight.Transcript
	w := onSet(t, set, &parent, func(ctx context.Context, agent *task.Agent) (string, error) {
		_, err := set.Dispatch(ctx, read(agent.Description+"/x"))
		return fmt.Sprint(sections(agent.Transcript), agent.ReadOnly), err
	})
	_, err := set.Dispatch(preflight.WithSink(t.Context(), &parent), read("a/x"))
	require.NoError(t, err)
	w.run(
		call("Task", `{"description":"b","prompt":"p","subagent_type":"explore"}`),
		call("Task", `{"description":"c","prompt":"p","subagent_type":"edit"}`),
		waitAll,
	)
	assert.Equal(t, []string{`rules:"a"`}, sections(&parent))
	assert.Equal(t, `[rules:"b"] true`, w.List()[0].Report)
	assert.Equal(t, `[rules:"c"] false`, w.List()[1].Report)
}

func TestParentSeesRulesThatADelegateWrote(t *testing.T) {
	var parent preflight.Transcript
	wrote := make(chan struct{})
	proceed := make(chan struct{})
	w := onSet(t, builtIn(t), &parent, func(ctx context.Context, agent *task.Agent) (string, error) {
		<-proceed
		_, err := scripted(ctx, agent)
		close(wrote)
		<-ctx.Done()
		return "", err
	})
	w.run(delegate("edit", call("Write", `{"file_path":"a/AGENTS.override.md","content":"new rules"}`)))
	w.run(read("a/x"))
	close(proceed)
	<-wrote
	w.run(read("a/x"))
	assert.Contains(t, parent.Current()[0].Text, "new rules")
}

func TestDelegatesEditingOneRealFileLoseNothing(t *testing.T) {
	set := builtIn(t)
	var edits sync.Map
	w := onSet(t, set, nil, func(ctx context.Context, agent *task.Agent) (string, error) {
		for done := 0; done < 5 && ctx.Err() == nil; {
			line := fmt.Sprintf("%s/%d;", agent.ID, done)
			change := call("Edit", fmt.Sprintf(`{"file_path":"a/x","old_string":"END","new_string":"%sEND"}`, line))
			// An Edit may be refused because another agent changed the file since the Read.
			if agent.Executor.Run(ctx, []batch.Call{read("a/x"), change})[1].Err == nil {
				edits.Store(line, nil)
				done++
			}
		}
		return "", nil
	})
	final := w.run(append(slices.Repeat([]batch.Call{delegate("edit")}, 10), read("a/x"))...)[10]
	assert.Equal(t, 50, strings.Count(final, ";"))
	for line := range edits.Range {
		assert.Contains(t, final, line)
	}
}
