package filejournal_test

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/filejournal"
)

// A host counts the calls that it runs, and pauses them until they are approved.
type host struct {
	*batch.Executor
	name     string
	runs     atomic.Int32
	approved bool
}

func newHost(t testing.TB) *host {
	h := &host{name: filepath.Join(t.TempDir(), "journal")}
	var err error
	h.Executor, err = batch.New(func(context.Context, batch.Call) (batch.Output, error) {
		h.runs.Add(1)
		return batch.Output{Text: "done"}, nil
	}, &batch.Options{Root: t.TempDir(), Before: func(context.Context, *batch.Call) error {
		if !h.approved {
			return batch.ErrPause
		}
		return nil
	}})
	require.NoError(t, err)
	return h
}

func (h *host) begin(t testing.TB) *filejournal.Batch {
	b, err := filejournal.Begin(t.Context(), h.Executor, h.name)
	require.NoError(t, err)
	b.Add(batch.Call{Name: "Deploy"})
	return b
}

func (h *host) pause(t *testing.T) {
	b := h.begin(t)
	require.Equal(t, batch.StatusPaused, b.Finish(nil)[0].Status)
	require.NoError(t, b.Close())
	h.approved = true
}

func (h *host) bothFail(t *testing.T) []error {
	_, begin := filejournal.Begin(t.Context(), h.Executor, h.name)
	_, resume := filejournal.Resume(t.Context(), h.Executor, h.name)
	require.Error(t, begin)
	require.Error(t, resume)
	return []error{begin, resume}
}

func contents(t testing.TB, name string) string {
	data, err := os.ReadFile(name)
	require.NoError(t, err)
	return string(data)
}

func TestOneBatchHasTheFileAtATime(t *testing.T) {
	h := newHost(t)
	b := h.begin(t)
	b.Finish(nil)
	for _, err := range append(h.bothFail(t), h.bothFail(t)...) {
		assert.ErrorIs(t, err, filejournal.ErrBusy)
		assert.ErrorContains(t, err, h.name)
	}
	require.NoError(t, b.Close())
	require.NoError(t, b.Close())
	assert.ErrorIs(t, b.Remove(), fs.ErrClosed)
	_, err := filejournal.Begin(t.Context(), h.Executor, h.name)
	assert.ErrorIs(t, err, fs.ErrExist)
}

func TestRacingResumesRunTheCallOnce(t *testing.T) {
	for _, end := range []func(*filejournal.Batch) error{(*filejournal.Batch).Close, (*filejournal.Batch).Remove} {
		h := newHost(t)
		h.pause(t)
		var all sync.WaitGroup
		for range 8 {
			all.Go(func() {
				b, err := filejournal.Resume(t.Context(), h.Executor, h.name)
				if err != nil {
					assert.Regexp(t, filejournal.ErrBusy.Error()+"|no such file|cannot find|denied", err)
					return
				}
				assert.Equal(t, "done", b.Finish(nil)[0].Text())
				assert.NoError(t, end(b))
			})
		}
		all.Wait()
		assert.EqualValues(t, 1, h.runs.Load())
	}
}

func TestResumingAFinishedBatchWritesNothing(t *testing.T) {
	h := newHost(t)
	h.approved = true
	b := h.begin(t)
	want := b.Finish(nil)
	require.NoError(t, b.Close())
	before := contents(t, h.name)
	b, err := filejournal.Resume(t.Context(), h.Executor, h.name)
	require.NoError(t, err)
	assert.Equal(t, want, b.Finish(nil))
	require.NoError(t, b.Close())
	assert.Equal(t, before, contents(t, h.name))
}

func TestAMissingOrEmptyFileHoldsNoBatch(t *testing.T) {
	h := newHost(t)
	_, err := filejournal.Resume(t.Context(), h.Executor, h.name)
	assert.ErrorIs(t, err, fs.ErrNotExist)
	assert.NoFileExists(t, h.name)
	require.NoError(t, os.WriteFile(h.name, nil, 0o600))
	_, err = filejournal.Resume(t.Context(), h.Executor, h.name)
	assert.ErrorIs(t, err, fs.ErrNotExist)

	b := h.begin(t)
	b.Finish(nil)
	require.NoError(t, b.Remove())
	assert.NoFileExists(t, h.name)
	assert.NoError(t, b.Close())
}

func TestAnotherKindOfFileIsLeftAsItWas(t *testing.T) {
	for _, text := range []string{`{"name":"package"}`, `{"type":"module"}`, "notes\n"} {
		h := newHost(t)
		require.NoError(t, os.WriteFile(h.name, []byte(text), 0o644))
		before, err := os.Stat(h.name)
		require.NoError(t, err)
		for _, err := range append(h.bothFail(t), h.bothFail(t)...) {
			assert.NotErrorIs(t, err, filejournal.ErrBusy)
		}
		after, err := os.Stat(h.name)
		require.NoError(t, err)
		assert.Equal(t, before.Mode(), after.Mode())
		assert.Equal(t, text, contents(t, h.name))
	}
}

func TestNoEffectStartsAfterClose(t *testing.T) {
	h := newHost(t)
	h.approved = true
	b := h.begin(t)
	require.NoError(t, b.Close())
	assert.Equal(t, batch.StatusRejected, b.Finish(nil)[0].Status)
	assert.ErrorIs(t, b.Close(), fs.ErrClosed)
	assert.Zero(t, h.runs.Load())
}

// BenchmarkEffect reports the cost of a call with effects, in batches of one and of 100,
// as a ratio to a bare append and fsync in the same folder. Set TMPDIR to choose the disk.
func BenchmarkEffect(b *testing.B) {
	for name, calls := range map[string]int{"alone": 1, "of100": 100} {
		b.Run(name, func(b *testing.B) {
			h := newHost(b)
			h.approved = true
			bare, err := os.Create(h.name + ".bare")
			require.NoError(b, err)
			defer bare.Close()
			line := make([]byte, 200)
			var ours, theirs time.Duration
			for b.Loop() {
				began := time.Now()
				run := h.begin(b)
				for range calls - 1 {
					run.Add(batch.Call{Name: "Deploy"})
				}
				require.NoError(b, run.Finish(nil)[calls-1].Err)
				require.NoError(b, run.Remove())
				ours += time.Since(began)

				began = time.Now()
				for range calls {
					_, err := bare.Write(line)
					require.NoError(b, err)
					require.NoError(b, bare.Sync())
				}
				theirs += time.Since(began)
			}
			b.ReportMetric(float64(ours)/float64(b.N*calls), "ns/call")
			b.ReportMetric(float64(theirs)/float64(b.N*calls), "ns/fsync")
			b.ReportMetric(float64(ours)/float64(theirs), "journal/fsync")
		})
	}
}
