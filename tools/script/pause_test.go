package script_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
)

// pause runs calls, of which the first must pause, and returns their journal.
func (a *agent) pause(calls ...batch.Call) *bytes.Buffer {
	journal := new(bytes.Buffer)
	b := a.executor().Begin(a.t.Context())
	b.Journal(journal)
	for _, call := range calls {
		b.Add(call)
	}
	result := b.Finish(nil)[0]
	require.Equal(a.t, batch.StatusPaused, result.Status, result.Text())
	return journal
}

// resume goes on in a new executor.
func (a *agent) resume(journal *bytes.Buffer) []batch.Result {
	b, err := a.executor().Resume(a.t.Context(), bytes.NewReader(journal.Bytes()))
	require.NoError(a.t, err)
	b.Journal(journal)
	return b.Finish(nil)
}

func TestAScriptResumesWithTheSameTimeAndNumbers(t *testing.T) {
	inBubble(t, func(t *testing.T, a *agent) {
		a.answer("Bash", batch.ErrPause)
		journal := a.pause(scriptCall(`
			const say = [Date.now(), Math.random(), new Date().getTime()].join();
			console.log(tools.Edit({file_path: "a", say}).text === say);
			console.log(tools.Bash({say: "one"}).text);
			return tools.Task().text`), call("Get", `{}`))
		time.Sleep(time.Hour)
		assert.Equal(t, batch.StatusPaused, a.resume(journal)[0].Status)
		a.answer("Task", batch.ErrPause)
		assert.Equal(t, batch.StatusPaused, a.resume(journal)[0].Status)
		assert.Len(t, a.ran, 2)

		a.answer("Task", errDenied)
		results := a.resume(journal)
		assert.NoError(t, results[0].Err)
		assert.Regexp(t, `^true\none\ndenied\n\[.*\n#1 Edit a: succeeded\n#2 Bash .*succeeded\n#3 Task {}: rejected: denied]$`, results[0].Text())
		assert.Equal(t, []string{`Bash{"say":"one"}`, `Get{}`}, a.ran[1:])
	})
}

func TestTwoScriptsGetDifferentNumbers(t *testing.T) {
	a := withFakes(t)
	assert.NotEqual(t, a.run(`return Math.random()`).Text(), a.run(`return Math.random()`).Text())
}

func TestAPauseCountsThoughTheScriptNeverLooks(t *testing.T) {
	for code, status := range map[string]batch.Status{`return 1`: batch.StatusSucceeded, `throw 1`: batch.StatusFailed} {
		a := withFakes(t)
		a.on("Edit", func(ctx context.Context, _ batch.Call) (batch.Output, error) {
			return batch.Output{}, batch.Ask(ctx, func(context.Context) error { return batch.ErrPause })
		})
		journal := a.pause(scriptCall(`tools.Edit({file_path: "a"}); tools.Bash(); ` + code))
		a.dispatch, a.ran = fake, nil
		assert.Equal(t, status, a.resume(journal)[0].Status)
		assert.Equal(t, []string{`Edit{"file_path":"a"}`, `Bash{}`}, a.ran)
	}
}

func TestAScriptThatIsRefusedAfterItsPauseStillTellsItsEffects(t *testing.T) {
	a := withFakes(t)
	a.answer("Bash", batch.ErrPause)
	journal := a.pause(scriptCall(`tools.Edit({file_path: "a"}); tools.Bash()`))
	a.answer("Script", errDenied)
	assert.Regexp(t, `(?s)#1 Edit a: succeeded.*denied$`, a.resume(journal)[0].Text())
}

func TestAScriptThatTakesAnotherCourseIsEnded(t *testing.T) {
	for _, other := range []string{`tools.Edit({file_path: "b"}); tools.Bash()`, `return 1`} {
		a := withFakes(t)
		a.answer("Bash", batch.ErrPause)
		journal := a.pause(scriptCall(`tools.Edit({file_path: "a"}); tools.Bash()`))
		a.opts.Before = func(_ context.Context, call *batch.Call) error {
			if call.Name == "Script" {
				call.Args = scriptCall(other).Args
			}
			return nil
		}
		assert.Regexp(t, `(?s)#1 Edit a: succeeded.*did not make the same calls`, a.resume(journal)[0].Text())
		assert.NotContains(t, a.ran, `Edit{"file_path":"b"}`)
	}
}

func TestAScriptDoesNotPauseIfItCouldNotResume(t *testing.T) {
	a := withFakes(t)
	a.answer("Bash", batch.ErrPause)
	a.opts.Wrap = func(next batch.Dispatcher) batch.Dispatcher {
		return func(ctx context.Context, call batch.Call) (batch.Output, error) {
			call.Args = fmt.Appendf(nil, " %s", call.Args)
			return next(ctx, call)
		}
	}
	result := a.run(`tools.Edit({file_path: "a"}); tools.Bash()`)
	assert.Equal(t, batch.StatusFailed, result.Status)
	assert.Contains(t, result.Text(), "could not pause")
}

func TestAWriteGoesAheadAfterAPauseUnlessTheFileChanged(t *testing.T) {
	a := withFiles(t, map[string]string{"a": "old", "b": "old", "c": "old"})
	a.answer("Write", batch.ErrPause)
	journal := a.pause(scriptCall(`const {paths} = tools.Glob({pattern: "*"});
		for (const file_path of paths) tools.Read({file_path}).text;
		for (const file_path of paths.sort()) console.log(tools.Write({file_path, content: "new"}).ok)`))
	require.NoError(t, os.WriteFile(filepath.Join(a.opts.Root, "b"), []byte("the user's"), 0o644))

	a = inFolder(t, a.opts.Root)
	assert.Contains(t, a.resume(journal)[0].Text(), "true\nfalse\ntrue\n")
	assert.Equal(t, map[string]string{"a": "new", "b": "the user's", "c": "new"}, a.files())
}

func TestALookAfterAPausedWriteDoesNotAllowIt(t *testing.T) {
	for _, policy := range []batch.Policy{batch.Segments, batch.Paths} {
		a := withFiles(t, map[string]string{"a": "old"})
		paused := make(chan struct{})
		a.offered = append(a.offered, batch.Definition{Name: "Get"})
		a.opts.Policy, a.opts.Tools["Get"] = policy, batch.Apart(batch.KindRead)
		a.on("Get", func(context.Context, batch.Call) (batch.Output, error) {
			<-paused
			return batch.Output{}, nil
		})
		a.opts.OnEvent = func(e batch.Event) {
			if e.Type == batch.EventFinished && e.Call.Name == "Write" {
				close(paused)
			}
		}
		a.answer("Write", batch.ErrPause)
		journal := a.pause(scriptCall(`const read = tools.Read({file_path: "a"}), write = tools.Write({file_path: "a", content: "new"});
			tools.Get().ok; return [read.ok, write.ok]`))

		a.opts.Before, a.opts.OnEvent = nil, nil
		assert.Contains(t, a.resume(journal)[0].Text(), "[true,false]")
		assert.Equal(t, map[string]string{"a": "old"}, a.files())
	}
}

func TestAWriteOfWhatTheModelHasSeenGoesAheadAfterAPause(t *testing.T) {
	a := withFiles(t, map[string]string{"a": "old"})
	a.answer("Write", batch.ErrPause)
	exec, journal := a.executor(), new(bytes.Buffer)
	exec.Run(t.Context(), []batch.Call{call("Read", `{"file_path":"a"}`)})
	b := exec.Begin(t.Context())
	b.Journal(journal)
	b.Add(scriptCall(`tools.Write({file_path: "a", content: "new"})`))
	require.Equal(t, batch.StatusPaused, b.Finish(nil)[0].Status)

	a = inFolder(t, a.opts.Root)
	a.resume(journal)
	assert.Equal(t, map[string]string{"a": "new"}, a.files())
}
