package batchtest_test

import (
	"bytes"
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/batchtest"
)

func TestScriptedPromptsOpenOneAtATimeAndTheirCallsThenOverlap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		script, rec := batchtest.NewScript(t), batchtest.NewRecorder(t)
		no := errors.New("no")
		for _, id := range []string{"a", "b", "denied"} {
			script.Prompt(id).Takes(time.Second)
			script.On(id).Takes(time.Minute)
		}
		script.Prompt("denied").Fail(no)
		began := time.Now()
		results := rec.Executor(script.Dispatch, nil).Run(t.Context(), []batch.Call{read("a"), read("b"), read("denied")})

		assert.Equal(t, time.Minute+2*time.Second, time.Since(began))
		assert.Equal(t, "b", results[1].Text())
		assert.ErrorIs(t, results[2].Err, no)
		rec.Overlapped("a", "b")
	})
}

func TestACallAtAHeldPromptOverlapsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		test := &spy{TB: t}
		script, rec := batchtest.NewScript(t), batchtest.NewRecorder(test)
		user := script.Prompt("asks").Hold()
		b := rec.Executor(script.Dispatch, nil).Begin(t.Context())
		b.Add(read("asks"))
		user.AwaitStart()
		rec.Executor(script.Dispatch, nil).Run(t.Context(), []batch.Call{read("other")})
		user.Release()
		require.NoError(t, b.Finish(nil)[0].Err)

		assert.False(t, rec.Overlapped("asks", "other"))
		assert.Contains(t, test.failures[0], "waiting for a prompt")
	})
}

func TestAToolsOwnPromptIsNotRunning(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		script, rec := batchtest.NewScript(t), batchtest.NewRecorder(&spy{TB: t})
		script.On("asks").Do(func(ctx context.Context, _ batch.Call) (batch.Output, error) {
			defer time.Sleep(time.Second)
			return batch.Output{}, batch.Ask(ctx, func(context.Context) error {
				time.Sleep(2 * time.Second)
				return nil
			})
		})
		script.On("short").Takes(time.Second)
		script.On("long").Takes(time.Minute)
		rec.Executor(script.Dispatch, nil).Run(t.Context(), []batch.Call{read("asks"), read("short"), read("long")})

		assert.False(t, rec.Overlapped("asks", "short"))
		assert.True(t, rec.Overlapped("asks", "long"))
	})
}

func TestAResumedCallCountsByItsLastRun(t *testing.T) {
	script, rec := batchtest.NewScript(t), batchtest.NewRecorder(t)
	script.Prompt("asks").Fail(batch.ErrPause)
	exec := rec.Executor(script.Dispatch, nil)
	var journal bytes.Buffer
	b := exec.Begin(t.Context())
	b.Journal(&journal)
	b.Add(read("asks"))
	b.Add(read("other"))
	require.Equal(t, batch.StatusPaused, b.Finish(nil)[0].Status)

	script.Prompt("asks").Fail(nil)
	b, err := exec.Resume(t.Context(), &journal)
	require.NoError(t, err)
	require.NoError(t, b.Finish(nil)[0].Err)
	rec.InOrder("other", "asks")
}
