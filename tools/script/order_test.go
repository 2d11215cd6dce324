package script_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
)

func inBubble(t *testing.T, test func(t *testing.T, a *agent)) {
	synctest.Test(t, func(t *testing.T) { test(t, withFakes(t)) })
}

func TestCallsOverlapUntilTheScriptLooks(t *testing.T) {
	for code, want := range map[string]time.Duration{
		`const all = []; for (let i = 0; i < 16; i++) all.push(await tools.Get({sleep: 100})); return all`: 100 * ms,
		`for (let i = 0; i < 4; i++) (await tools.Get({sleep: 100})).ok`:                                   400 * ms,
		`tools.Get({sleep: 100}); tools.Bash({sleep: 100}); tools.Get({sleep: 100})`:                       300 * ms,
		`tools.Get({sleep: 100}); if ((await tools.Get({sleep: 10})).ok) await tools.Get({sleep: 90})`:     100 * ms,
	} {
		inBubble(t, func(t *testing.T, a *agent) {
			a.limits.MaxTime = ms // waiting does not count
			began := time.Now()
			assert.NoError(t, a.run(code).Err)
			assert.Equal(t, want, time.Since(began), code)
		})
	}
}

func TestCallsPassTheHostsHooksAndEventsEvenWithOneSlot(t *testing.T) {
	a := withFakes(t)
	a.opts.Limit = 1
	a.answer("Bash", errDenied)
	var nested []string
	a.opts.OnEvent = func(e batch.Event) {
		if e.Type == batch.EventAdded && e.Parent.Batch != 0 {
			nested = append(nested, e.Call.ID)
		}
	}
	result := a.run(`await tools.Get(); return await tools.Bash()`)
	assert.NoError(t, result.Err)
	assert.Contains(t, result.Text(), `{"ok":false,"text":"denied"}`)
	assert.Equal(t, []string{"s.1", "s.2"}, nested)
	assert.Equal(t, []string{"Get{}"}, a.ran)
}

func TestTheModelIsToldOfEffectsAndFailuresThoughTheScriptThrows(t *testing.T) {
	inBubble(t, func(t *testing.T, a *agent) {
		a.answer("Task", errDenied)
		result := a.run(`tools.Get({say: "unseen"}); tools.Get({fail: "no"}); tools.Edit({file_path: "a", sleep: 50});
tools.Bash({say: "job 1"}); tools.Task(); console.log("log");
throw new Error("boom")`)
		assert.Equal(t, `log
[Calls that had effects or did not succeed:
#2 Get {"fail":"no"}: failed: no
#3 Edit a: succeeded
#4 Bash {"say":"job 1"}: succeeded: job 1
#5 Task {}: rejected: denied]
Error: boom
  at line 3: throw new Error("boom")`, result.Text())
	})
}

func TestTheBudgetCutsTheOutputButNotResultsOrTotals(t *testing.T) {
	a := withFakes(t)
	a.opts.Budget, a.opts.MaxJournalBytes = 1000, 1000
	result := a.run(`const r = await tools.Get({say: "x".repeat(1e5)}); console.log(r.text.length, r.text);
		for (let i = 0; i < 2000; i++) tools.Edit({file_path: "f" + i}); tools.Bash({fail: "last"})`)
	require.NoError(t, result.Err)
	assert.Less(t, len(result.Text()), 1100)
	assert.True(t, strings.HasPrefix(result.Text(), "100000 xxx"))
	assert.Contains(t, result.Text(), "failed: last\nand ")
	assert.Contains(t, result.Text(), "In all: 1 Bash failed, 2000 Edit succeeded.]")
}

func TestALongAccountKeepsFailuresAndSomeOfEachOutcome(t *testing.T) {
	a := withFakes(t)
	a.answer("Task", errDenied)
	text := a.run(`for (let i = 0; i < 999; i++) tools.Get({fail: "missing"}); tools.Bash({say: "rm"}); tools.Task()`).Text()
	assert.Contains(t, text, `#1000 Bash {"say":"rm"}: succeeded`)
	assert.Contains(t, text, "#1001 Task {}: rejected: denied\nand ")

	text = a.run(`for (let i = 0; i < 999; i++) tools.Edit({file_path: "a"}); for (let i = 0; i < 99; i++) tools.Task()`).Text()
	assert.Equal(t, 99, strings.Count(text, "rejected: denied"))
	assert.Less(t, len(text), 17<<10)
}

func TestAStopInsideAScriptEndsTheResponse(t *testing.T) {
	a := withFakes(t)
	a.opts.Before = func(ctx context.Context, call *batch.Call) error {
		if call.Name != "Bash" {
			return nil
		}
		batch.Stop(ctx, errDenied)
		return errDenied
	}
	results := a.runAll(scriptCall(`tools.Bash(); tools.Edit({file_path: "a"})`), call("Get", `{}`))
	assert.Contains(t, results[0].Text(), "#2 Edit a: skipped")
	assert.ErrorIs(t, results[1].Err, batch.ErrStopped)
	assert.Empty(t, a.ran)
}

func TestTheTimeoutIsForEachCall(t *testing.T) {
	inBubble(t, func(t *testing.T, a *agent) {
		a.opts.Timeout = 100 * ms
		result := a.run(`tools.Bash({sleep: 90}); const slow = await tools.Bash({sleep: 200}); console.log(slow.ok); tools.Bash({sleep: 90}); tools.Bash({sleep: 90})`)
		assert.NoError(t, result.Err)
		assert.Regexp(t, `(?s)^false.*#2 .*timed out.*#4 .*succeeded`, result.Text())
	})
}

func TestTheTimeoutEndsAScriptThatComputes(t *testing.T) {
	a := withFakes(t)
	a.opts.Timeout = 20 * ms
	assert.ErrorIs(t, a.run(`for (;;);`).Err, batch.ErrTimeout)
}

func TestACanceledScriptTellsItsEffectsThoughACallIsAbandoned(t *testing.T) {
	for range 20 { // timers that end together fire in any order
		inBubble(t, func(t *testing.T, a *agent) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			a.on("Bash", func(context.Context, batch.Call) (batch.Output, error) {
				cancel()
				<-t.Context().Done()
				return batch.Output{}, nil
			})
			began := time.Now()
			result := a.executor().Run(ctx, []batch.Call{scriptCall(`tools.Edit({file_path: "a"}); tools.Bash().ok`)})[0]
			require.Regexp(t, `#1 Edit a: succeeded\n#2 Bash {}: abandoned`, result.Text())
			assert.Equal(t, 5*time.Second, time.Since(began))
		})
	}
}

func TestNothingFollowsAnAbandonedCall(t *testing.T) {
	inBubble(t, func(t *testing.T, a *agent) {
		a.opts.Timeout, a.opts.Grace = 100*ms, 100*ms
		a.on("Bash", func(context.Context, batch.Call) (batch.Output, error) {
			<-t.Context().Done()
			return batch.Output{}, nil
		})
		results := a.runAll(scriptCall(`tools.Bash()`), call("Get", `{}`))
		assert.Contains(t, results[0].Text(), "outcome unknown")
		assert.Equal(t, batch.StatusSkipped, results[1].Status)
	})
}

func TestLaterCallsWaitForAScriptsDelegate(t *testing.T) {
	inBubble(t, func(t *testing.T, a *agent) {
		a.on("Task", func(ctx context.Context, _ batch.Call) (batch.Output, error) {
			time.AfterFunc(time.Second, batch.Started(ctx))
			return batch.Output{Text: "started t1"}, nil
		})
		began := time.Now()
		results := a.runAll(scriptCall(`tools.Task()`), call("Get", `{}`))
		assert.Contains(t, results[0].Text(), "started t1")
		assert.Equal(t, time.Second, time.Since(began))
	})
}

func TestCancellationEndsAScriptThatWaits(t *testing.T) {
	inBubble(t, func(t *testing.T, a *agent) {
		ctx, cancel := context.WithTimeout(t.Context(), 50*ms)
		defer cancel()
		began := time.Now()
		result := a.executor().Run(ctx, []batch.Call{scriptCall(`tools.Edit({file_path: "a"}); for (;;) (await tools.Bash({sleep: 999})).ok`)})[0]
		assert.Equal(t, 50*ms, time.Since(began))
		assert.ErrorIs(t, result.Err, context.DeadlineExceeded)
		assert.Contains(t, result.Text(), "#1 Edit a: succeeded")
		assert.Len(t, a.ran, 2)
	})
}

func TestAScriptMayWriteOnlyWhatItHasLookedAt(t *testing.T) {
	a := withFiles(t, map[string]string{"looked": "old", "unlooked": "old", "only": "old"})
	exec := a.executor()
	result := exec.Run(t.Context(), []batch.Call{scriptCall(`
		const [looked, unlooked, only] = ["looked", "unlooked", "only"].map(file_path => tools.Read({file_path}));
		looked.text, only.text;
		tools.Write({file_path: "looked", content: "new"}); tools.Write({file_path: "unlooked", content: "new"});
		unlooked.text`)})[0]
	require.NoError(t, result.Err)
	assert.Error(t, exec.Run(t.Context(), []batch.Call{call("Write", `{"file_path":"only","content":"new"}`)})[0].Err)
	assert.Equal(t, map[string]string{"looked": "new", "unlooked": "old", "only": "old"}, a.files())
}

func TestALookCountsForEachNameOfAFileWhileOtherCallsRun(t *testing.T) {
	a := withFiles(t, map[string]string{"a": "old"})
	require.NoError(t, os.Link(filepath.Join(a.opts.Root, "a"), filepath.Join(a.opts.Root, "b")))
	looked := make(chan struct{})
	a.offered, a.opts.Tools["Get"] = append(a.offered, batch.Definition{Name: "Get"}), batch.Apart(batch.KindRead)
	a.on("Get", func(context.Context, batch.Call) (batch.Output, error) {
		<-looked
		return batch.Output{}, nil
	})
	a.opts.After = func(_ context.Context, result *batch.Result) {
		if result.Call.Name == "Write" {
			close(looked)
		}
	}
	assert.Contains(t, a.run(`tools.Get(); tools.Read({file_path: "a"}).ok; tools.Write({file_path: "b", content: "new"})`).Text(), "Write b: succeeded")
}

func TestAScriptGetsPathsAndCanTellAPage(t *testing.T) {
	a := withFiles(t, map[string]string{"a b.txt": "x\ny\n", "c.txt": "x\n"})
	result := a.run(`const page = tools.Read({file_path: "a b.txt", limit: 1});
		return [tools.Grep({pattern: "x"}).paths.sort(), tools.Glob({pattern: "*.go"}).paths, page.partial, page.note != "", tools.Read({file_path: "c.txt"}).partial]`)
	assert.Equal(t, `[["a b.txt","c.txt"],[],true,true,false]`, result.Text())
}
