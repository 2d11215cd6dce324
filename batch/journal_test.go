package batch_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/internal/ledger"
	"github.com/toolbatch/toolbatch/pathlock"
	"github.com/toolbatch/toolbatch/preflight"
)

// A disk notes the type of each entry, and each sync. It fails at the step failAt.
type disk struct {
	t      *testing.T
	steps  []string
	failAt string
}

func (d *disk) step(name string) error {
	d.steps = append(d.steps, name)
	if name == d.failAt {
		return syscall.ENOSPC
	}
	return nil
}

func (d *disk) Write(line []byte) (int, error) {
	var entry struct{ Type string }
	assert.NoError(d.t, json.Unmarshal(line, &entry))
	assert.Equal(d.t, len(line)-1, bytes.IndexByte(line, '\n'))
	return len(line), d.step(entry.Type)
}

func (d *disk) Sync() error { return d.step("sync") }

func TestAnEffectFollowsItsSyncedEntryAndReadsWaitForNoSync(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		d := &disk{t: t}
		r.then("edit", func(context.Context, batch.Call) { d.steps = append(d.steps, "EFFECT") })
		runJournaled(t.Context(), r.executor(batch.Options{}), d, edit("edit", "a"))
		assert.Equal(t, []string{"begin", "call", "complete", "start", "sync", "EFFECT", "result", "sync"}, d.steps)

		d = &disk{t: t}
		runJournaled(t.Context(), r.executor(batch.Options{}), d, reads(5)...)
		assert.NotContains(t, d.steps, "sync")

		runJournaled(t.Context(), r.executor(batch.Options{Before: answering("0", batch.ErrPause)}), d, reads(1)...)
		assert.Equal(t, "sync", d.steps[len(d.steps)-1], "a pause must outlive the machine")
	})
}

func TestNoEffectStartsOnceTheJournalHasFailed(t *testing.T) {
	for _, failAt := range []string{"begin", "call", "complete", "start", "sync"} {
		inBubble(t, func(t *testing.T, r *rig) {
			d := &disk{t: t, failAt: failAt}
			b := r.executor(batch.Options{}).Begin(t.Context())
			b.Journal(d)
			for _, call := range named("Edit Read Bash") {
				b.Add(call)
			}
			results := b.Finish(nil)
			assert.Equal(t, []string{"rejected", "succeeded", "rejected"}, statuses(results))
			assert.ErrorIs(t, results[2].Err, syscall.ENOSPC)
			assert.ErrorIs(t, b.Err(), syscall.ENOSPC)
			assert.Equal(t, len(d.steps)-1, slices.Index(d.steps, failAt), "nothing follows a failure")
		})
	}
}

func TestAJournalIsNotWrittenPastTheSizeThatCanBeRead(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		var journal bytes.Buffer
		results := runJournaled(t.Context(), r.executor(batch.Options{MaxJournalBytes: 2000}), &journal, append(r.sized(5000), bash("bash"))...)
		assert.ErrorContains(t, results[1].Err, "MaxJournalBytes")
		assert.LessOrEqual(t, journal.Len(), 2000)
	})
}

// sampleExecutor has the root of the stored sample, and no use for the disk.
func sampleExecutor(t testing.TB, opts batch.Options, dispatch batch.Dispatcher) *batch.Executor {
	opts.Root, opts.Locker = "/workspace", new(pathlock.PathMutex)
	opts.Resolver = func(_ context.Context, root, name string) (preflight.Path, error) {
		return preflight.Path{Name: root + "/" + name}, nil
	}
	exec, err := batch.New(dispatch, &opts)
	require.NoError(t, err)
	return exec
}

func sample(t testing.TB) string { return testdata(t, "journal-v1.jsonl") }

func testdata(t testing.TB, name string) string {
	data, err := os.ReadFile("testdata/" + name)
	require.NoError(t, err)
	return string(data)
}

// The sample was written by the first release that had journals. It must never be changed.
func TestAJournalOfVersion1Opens(t *testing.T) {
	exec := sampleExecutor(t, batch.Options{Policy: batch.Paths, Tools: hostTools()}, func(ctx context.Context, call batch.Call) (batch.Output, error) {
		bound, _ := batch.Bound(ctx, call)
		return batch.Output{Text: "ran now " + string(bound.Resumed)}, nil
	})
	b, err := exec.Resume(t.Context(), strings.NewReader(sample(t)))
	require.NoError(t, err)
	results := b.Finish(nil)
	require.Equal(t, []string{"succeeded", "failed", "rejected", "succeeded", "abandoned", "skipped", "succeeded", "succeeded", "skipped"}, statuses(results))
	assert.Equal(t, batch.Output{
		Text: "caf\xe9", Media: []batch.Media{{MIMEType: "image/png", Data: []byte{1, 2}}}, Value: json.RawMessage(`{"lines":1}`),
	}, results[0].Output)
	assert.ErrorIs(t, results[1].Err, fs.ErrNotExist)
	assert.Equal(t, `{"file_path":`, string(results[2].Call.Args))
	assert.Equal(t, edit("rewritten", "new"), results[3].Call)
	assert.Equal(t, `ran now {"step":2}`, results[6].Text())
	assert.ErrorIs(t, results[8].Err, batch.ErrStopped)
}

func sampleFile(name string) ledger.File {
	return ledger.File{Path: "/workspace/" + name, Version: ledger.Version{Size: 5, Castagnoli: 1, IEEE: 2}}
}

// This sample has what the first lacks: seen, look, reopen, views and a panic. It must never be changed either.
func TestWhatAJournalOfVersion1SaysOfFilesStillCounts(t *testing.T) {
	exec := sampleExecutor(t, batch.Options{Policy: batch.Paths}, func(ctx context.Context, _ batch.Call) (batch.Output, error) {
		var known []string
		for _, name := range []string{"earlier", "looked", "unlooked", "written"} {
			if ledger.Of(ctx).Ledger.Check(sampleFile(name)).Unseen == 0 {
				known = append(known, name)
			}
		}
		return batch.Output{Text: strings.Join(known, " ")}, nil
	})
	b, err := exec.Resume(t.Context(), strings.NewReader(testdata(t, "journal-v1-seen.jsonl")))
	require.NoError(t, err)
	b.Inline()
	results := b.Finish(nil)
	require.Equal(t, []string{"succeeded", "succeeded", "succeeded", "succeeded", "failed"}, statuses(results))
	assert.Equal(t, "earlier looked written", results[3].Text())
	panicked, _ := errors.AsType[*batch.PanicError](results[4].Err)
	assert.Equal(t, &batch.PanicError{Value: "boom", Stack: []byte("goroutine 1")}, panicked)
}

func TestABadJournalGetsAClearErrorAndRunsNothing(t *testing.T) {
	good := sample(t)
	lines := strings.SplitAfter(good, "\n")
	exec := sampleExecutor(t, batch.Options{MaxJournalBytes: 1 << 20}, noop)
	for name, test := range map[string]struct{ journal, want string }{
		"newer":        {strings.Replace(good, `"version":1`, `"version":2`, 1), "version 2"},
		"changed":      {strings.Replace(good, "image/png", "image/gif", 1), "checksum"},
		"missing line": {strings.Join(slices.Delete(slices.Clone(lines), 3, 4), ""), "line 4"},
		"repeated":     {strings.Join(slices.Insert(slices.Clone(lines), 3, lines[3]), ""), "line 5"},
		"no beginning": {strings.Join(lines[1:], ""), "line 1"},
		"twice":        {good + good, "damaged"},
		"blank line":   {lines[0] + "\n" + lines[2], "line 3"},
		"last line":    {good + "{}\n", "damaged"},
		"no line ends": {strings.ReplaceAll(good, "\n", "\r"), "line 1"},
		"changed last": {strings.Replace(strings.TrimSpace(good), `"start","index":4`, `"start","index":5`, 1), "checksum"},
		"no journal":   {"hello", "does not begin"},
		"too large":    {good + strings.Repeat(" ", 1<<20), "MaxJournalBytes"},
	} {
		b, err := exec.Resume(t.Context(), strings.NewReader(test.journal))
		assert.Nil(t, b, name)
		assert.ErrorContains(t, err, test.want, name)
	}
	_, err := exec.Resume(t.Context(), io.MultiReader(strings.NewReader(good), iotest.ErrReader(errTool)))
	assert.ErrorIs(t, err, errTool)

	elsewhere, err := batch.New(noop, &batch.Options{Root: t.TempDir()})
	require.NoError(t, err)
	_, err = elsewhere.Resume(t.Context(), strings.NewReader(good))
	assert.ErrorContains(t, err, `"/workspace"`)
}

func TestAJournalSavedByAnEditorOpens(t *testing.T) {
	for _, journal := range []string{strings.ReplaceAll(sample(t), "\n", "\r\n"), "\uFEFF" + sample(t), sample(t) + "\n \n"} {
		b, err := sampleExecutor(t, batch.Options{}, noop).Resume(t.Context(), strings.NewReader(journal))
		require.NoError(t, err)
		assert.Len(t, b.Finish(nil), 9)
	}
}

func TestTwoWorkersThatAppendToOneJournalAreNoticed(t *testing.T) {
	exec := sampleExecutor(t, batch.Options{}, noop)
	both := bytes.NewBufferString(sample(t))
	for range 2 {
		b, err := exec.Resume(t.Context(), strings.NewReader(sample(t)))
		require.NoError(t, err)
		b.Journal(both)
		b.Finish(nil)
	}
	_, err := exec.Resume(t.Context(), both)
	assert.ErrorContains(t, err, "damaged")
}

func FuzzResume(f *testing.F) {
	f.Add(sample(f), true)
	f.Add(sample(f)[:700], false)
	f.Add(testdata(f, "journal-v1-seen.jsonl"), true)
	f.Fuzz(func(t *testing.T, journal string, mend bool) {
		if mend {
			journal = withRightSums(journal)
		}
		exec := sampleExecutor(t, batch.Options{}, noop)
		b, err := exec.Resume(t.Context(), strings.NewReader(journal))
		if err != nil {
			return
		}
		next := bytes.NewBufferString(journal)
		if mend {
			b.Journal(next)
		} else {
			b.Journal(struct{ io.Writer }{next}) // without Len, so the batch is restated
		}
		first := statuses(b.Finish(nil))
		b, err = exec.Resume(t.Context(), next)
		require.NoError(t, err)
		assert.Equal(t, first, statuses(b.Finish(nil)))
	})
}

// withRightSums lets the fuzzer past the checksums, which it would never guess.
func withRightSums(journal string) string {
	var mended strings.Builder
	var sum uint32
	for line := range strings.Lines(journal) {
		body, _, found := strings.Cut(line, `,"sum":`)
		if found {
			sum = crc32.Update(sum, crc32.IEEETable, []byte(body))
			line = fmt.Sprintf(`%s,"sum":"%08x"}`+"\n", body, sum)
		}
		mended.WriteString(line)
	}
	return mended.String()
}

func TestAResultSurvivesJSON(t *testing.T) {
	_, missing := os.Open("no such file")
	for _, cause := range append(slices.Clone(sentinels), missing, errors.Join(errTool, batch.ErrStopped), &batch.PanicError{Value: "boom", Stack: []byte("here")}) {
		want := batch.Result{
			Call:   batch.Call{ID: "\xff", Name: "<t>", Args: []byte(`{ "a" : 1 `)},
			Output: batch.Output{Text: strings.Repeat("\x00\xfe", 200), Media: []batch.Media{{MIMEType: "x", Data: []byte{0}}}, Value: json.RawMessage(`[1]`)},
			Status: batch.StatusFailed, Err: fmt.Errorf("outer: %w", cause), Budget: 100,
		}
		got := want
		for range 2 {
			data, err := json.Marshal(got)
			require.NoError(t, err)
			require.NoError(t, json.Unmarshal(data, &got))
			assert.EqualError(t, got.Err, want.Err.Error())
			for _, sentinel := range sentinels {
				assert.Equal(t, errors.Is(want.Err, sentinel), errors.Is(got.Err, sentinel), "%v is %v", cause, sentinel)
			}
			wantPanic, _ := errors.AsType[*batch.PanicError](want.Err)
			gotPanic, _ := errors.AsType[*batch.PanicError](got.Err)
			assert.Equal(t, wantPanic, gotPanic)
		}
		got.Err = want.Err
		assert.Equal(t, want, got)
	}
}

func TestACallMarshalsWhateverItsArguments(t *testing.T) {
	for args, want := range map[string]string{
		`{"a":1}`: `{"id":"","name":"t","args":{"a":1}}`,
		`{"a":`:   `{"id":"","name":"t","raw_args":"{\"a\":"}`,
		``:        `{"id":"","name":"t","raw_args":""}`,
	} {
		data, err := json.Marshal(raw("t", args))
		require.NoError(t, err)
		assert.Equal(t, want, string(data))
		var back batch.Call
		require.NoError(t, json.Unmarshal(data, &back))
		assert.Equal(t, raw("t", args), back)
	}
}
