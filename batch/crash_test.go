package batch_test

import (
	"bytes"
	"context"
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/batchtest"
)

// pausing returns the run's options with a hook that first pauses about a third of the calls.
func (run randomRun) pausing(random *rand.Rand) batch.Options {
	opts := run.opts
	pauses := map[string]bool{}
	for _, call := range run.calls {
		pauses[call.ID] = random.IntN(3) == 0
	}
	opts.Before = func(ctx context.Context, call *batch.Call) error {
		if pauses[call.ID] {
			return batch.ErrPause
		}
		if run.opts.Before == nil {
			return nil
		}
		return run.opts.Before(ctx, call)
	}
	return opts
}

func (w *world) executor(t *testing.T, opts batch.Options) *batch.Executor {
	opts.Root = w.root
	return batchtest.NewRecorder(t).Executor(w.dispatch, &opts)
}

func (w *world) resume(t *testing.T, opts batch.Options, journal *bytes.Buffer) []batch.Result {
	b, err := w.executor(t, opts).Resume(t.Context(), bytes.NewReader(journal.Bytes()))
	require.NoError(t, err)
	b.Journal(journal)
	return b.Finish(nil)
}

func assertSameOutcome(t *testing.T, want, got batch.Result) {
	assert.Equal(t, []any{want.Call, want.Status, want.Text()}, []any{got.Call, got.Status, got.Text()})
}

func TestRandomPausesGiveTheResultsAndFilesOfAPlainLoop(t *testing.T) {
	forRandomBatches(t, *seeds/4, func(t *testing.T, random *rand.Rand, run randomRun) {
		ours, plain := newWorld(t), newWorld(t)
		var journal bytes.Buffer
		runJournaled(t.Context(), ours.executor(t, run.pausing(random)), &journal, run.calls...)
		ours.resume(t, run.pausing(random), &journal)
		for i, result := range ours.resume(t, run.opts, &journal) {
			assertSameOutcome(t, run.plainStep(t.Context(), plain, run.calls[i]), result)
		}
		plain.assertSame(t, ours)
		assert.ElementsMatch(t, plain.ran, ours.ran)
	})
}

// A crash is what the whole lines of a journal say had happened.
type crash struct {
	complete          bool
	started, finished map[int]bool
}

func readCrash(t *testing.T, journal []byte) crash {
	c := crash{started: map[int]bool{}, finished: map[int]bool{}}
	for line := range bytes.Lines(journal) {
		if !json.Valid(line) {
			break
		}
		var entry struct {
			Type  string
			Index int
		}
		require.NoError(t, json.Unmarshal(line, &entry))
		c.complete = c.complete || entry.Type == "complete"
		c.started[entry.Index] = c.started[entry.Index] || entry.Type == "start"
		c.finished[entry.Index] = c.finished[entry.Index] || entry.Type == "result"
	}
	return c
}

func TestACrashAnywhereInTheJournalRepeatsNoEffect(t *testing.T) {
	forRandomBatches(t, 1+*seeds/100, func(t *testing.T, random *rand.Rand, run randomRun) {
		first := newWorld(t)
		var whole bytes.Buffer
		runJournaled(t.Context(), first.executor(t, run.opts), &whole, run.calls...)
		end := 0
		for line := range bytes.Lines(whole.Bytes()) {
			end += len(line)
			for _, cut := range []int{end, end - 1 - random.IntN(len(line)-1)} {
				run.checkCrash(t, random, first.root, slices.Clone(whole.Bytes()[:cut]))
			}
		}
	})
}

func (run randomRun) checkCrash(t *testing.T, random *rand.Rand, root string, journal []byte) {
	c := readCrash(t, journal)
	// The files as the crash left them. A call that had started may or may not have had its effect.
	ours, plain := newWorldAt(t, root), newWorld(t)
	landed := map[int]bool{}
	for i, call := range run.calls {
		landed[i] = c.finished[i] || c.started[i] && random.IntN(2) == 0
		if landed[i] {
			run.plainStep(t.Context(), ours, call)
		}
	}
	ours.ran = nil
	next := bytes.NewBuffer(journal)
	results := ours.resume(t, run.opts, next)
	assert.Equal(t, statuses(results), statuses(ours.resume(t, run.opts, next)), "a second resume changes nothing")

	anyUnknown := false
	for i, result := range results {
		if !c.complete || c.started[i] || c.finished[i] {
			assert.NotContains(t, ours.ran, strconv.Itoa(i))
		}
		switch {
		case c.started[i] && !c.finished[i]:
			anyUnknown = true
			assert.Equal(t, batch.StatusAbandoned, result.Status)
			if landed[i] {
				run.plainStep(t.Context(), plain, run.calls[i])
			}
		case result.Status == batch.StatusSkipped:
			assert.True(t, anyUnknown || !c.complete)
		default:
			assertSameOutcome(t, run.plainStep(t.Context(), plain, run.calls[i]), result)
		}
	}
	plain.assertSame(t, ours)
}
