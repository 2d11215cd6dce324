//go:build unix

package tools_test

import (
	"context"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/tools"
)

// background starts a job and returns its id.
func (w *workspace) background(command string, more ...any) string {
	return regexp.MustCompile(`bash_\d+`).FindString(w.succeeds(bashOf(command, append(more, "run_in_background", true)...)))
}

func outputOf(id string, more ...any) batch.Call {
	return callOf("BashOutput", append(more, "bash_id", id)...)
}

func TestAJobGivesEachPartOfItsOutputOnce(t *testing.T) {
	w := newShell(t)
	id := w.background("echo noise; echo ready; sleep 999")
	assert.Equal(t, "ready\n[Still running.]", w.succeeds(outputOf(id, "block", true, "filter", "^ready$")))
	assert.Equal(t, "[No new output. Still running.]", w.succeeds(outputOf(id)))
	assert.Equal(t, "[No new output. Still running.]", w.succeeds(outputOf(id, "timeout", 1)))
	assert.Equal(t, tools.Details{Note: "[No new output. Still running.]"}, w.do(outputOf(id)).Output.Value)
	w.fails(outputOf(id, "filter", "("), "filter")

	// The wait comes after the Write, and the Read after the wait.
	w = w.agent(func(opts *batch.Options) { opts.Policy = batch.Paths })
	id = w.background("until [ -e go ]; do sleep 0.01; done; echo made >g; echo last; exit 3")
	results := w.exec.Run(t.Context(), []batch.Call{writeOf("go", ""), callOf("BashOutput", "task_id", id, "block", true), readOf("g")})
	assert.Equal(t, "last\n[Exit status 3.]", results[1].Text())
	assert.Equal(t, tools.Exit{Code: 3, Note: "[Exit status 3.]"}, results[1].Output.Value)
	assert.Contains(t, results[2].Text(), "made")
}

func TestAJobEndsWithAllThatItStarted(t *testing.T) {
	for _, command := range []string{"exec 3>lifeline; echo up; sleep 999", "exec 3>lifeline; (sleep 0.3; echo up; sleep 999) &"} {
		for _, how := range []string{"kill", "close"} {
			w := newShell(t)
			_, gone := w.lifeline()
			id := w.background(command)
			require.Contains(t, w.succeeds(outputOf(id, "block", true, "filter", "up")), "up\n")
			if how == "kill" {
				assert.NotContains(t, w.succeeds(callOf("KillShell", "shell_id", id)), "running")
			} else {
				require.NoError(t, w.set.Close())
			}
			awaitExit(t, gone)
		}
	}
}

func TestAJobKeepsToItsTimeout(t *testing.T) {
	w := newShell(t)
	assert.Contains(t, w.succeeds(outputOf(w.background("sleep 999", "timeout", 1), "block", true)), "timed out")
}

func TestAJobIsItsAgentsAlone(t *testing.T) {
	w := newShell(t)
	id := w.background("echo private; sleep 999")
	other := w.agent(func(*batch.Options) {})
	other.fails(outputOf(id), "no background command")
	other.fails(callOf("KillShell", "shell_id", id), "no background command")
	_, err := w.set.Dispatch(t.Context(), outputOf(id))
	assert.ErrorContains(t, err, "no background command")
	assert.Equal(t, "private\n[Still running.]", w.succeeds(outputOf(id, "block", true, "filter", ".")))
}

func TestDirectCallsShareTheirJobs(t *testing.T) {
	w := newShell(t)
	_, err := w.set.Dispatch(t.Context(), bashOf("echo done", "run_in_background", true))
	require.NoError(t, err)
	out, err := w.set.Dispatch(t.Context(), outputOf("bash_1", "block", true))
	require.NoError(t, err)
	assert.Equal(t, "done\n[Exit status 0.]", out.Text)
}

func TestJobsAreLimitedForEachAgent(t *testing.T) {
	w := newShell(t)
	for range 16 {
		w.background("sleep 999")
	}
	w.fails(bashOf("true", "run_in_background", true), "the limit")
	w.agent(func(*batch.Options) {}).background("true")
	w.succeeds(callOf("KillShell", "shell_id", "bash_1"))
	w.background("true")
}

func TestAWaitHoldsNoSlotAndLosesNothingWhenCanceled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	waiting := make(chan struct{}, 1)
	w := newShell(t).agent(func(opts *batch.Options) {
		opts.Limit = 1
		opts.OnEvent = func(event batch.Event) {
			if event.Type == batch.EventProgress && event.Text == "up\n" {
				waiting <- struct{}{}
			}
		}
	})
	id := w.background("echo up; sleep 999")
	done := make(chan batch.Result)
	go func() { done <- w.exec.Run(ctx, []batch.Call{outputOf(id, "timeout", 60_000)})[0] }()
	<-waiting
	w.succeeds(bashOf("true"))
	cancel()
	assert.ErrorIs(t, (<-done).Err, context.Canceled)
	assert.Equal(t, "up\n[It was killed.]", w.succeeds(callOf("KillShell", "shell_id", id)))
}

func TestADelegatesJobsEndWithIt(t *testing.T) {
	w := newShell(t)
	started, gone := w.lifeline()
	life, end := context.WithCancel(t.Context())
	defer end()
	ctx, delegate := w.exec.Fork(life, w.set.Dispatch, nil, nil)
	result := delegate.Run(ctx, []batch.Call{bashOf("exec 3>lifeline; sleep 999", "run_in_background", true)})[0]
	require.Contains(t, result.Text(), "ends when your task does")
	<-started
	end()
	awaitExit(t, gone)
}
