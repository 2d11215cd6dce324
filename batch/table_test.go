package batch_test

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
)

var errDuplicateKey = errors.New("duplicate key")

// A table holds the rows of one batch, with a unique key on where each entry starts.
type table struct {
	mu   sync.Mutex
	rows map[int][]byte
}

func (t *table) insert(start int, entry []byte) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.rows[start] != nil {
		return errDuplicateKey
	}
	t.rows[start] = slices.Clone(entry)
	return nil
}

func (t *table) load() (journal []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for t.rows[len(journal)] != nil {
		journal = append(journal, t.rows[len(journal)]...)
	}
	return journal
}

// A rowWriter is the recipe of docs/durable.md.
type rowWriter struct {
	table *table
	size  int
}

func (w *rowWriter) Len() int { return w.size }

func (w *rowWriter) Write(entry []byte) (int, error) {
	if err := w.table.insert(w.size, entry); err != nil {
		return 0, err
	}
	w.size += len(entry)
	return len(entry), nil
}

func TestAUniqueKeyLetsTwoWorkersRunNothingTwice(t *testing.T) {
	// The second worker loads the rows before the first starts, during each of its calls, or after.
	for _, late := range []time.Duration{0, 5 * ms, 15 * ms, 25 * ms} {
		inBubble(t, func(t *testing.T, r *rig) {
			db := &table{rows: map[int][]byte{}}
			r.On("deploy").Takes(10 * ms)
			r.On("notify").Takes(10 * ms)
			runJournaled(t.Context(), r.executor(batch.Options{Before: answering("deploy", batch.ErrPause)}), &rowWriter{table: db},
				bash("append"), bash("deploy"), bash("notify"))

			var runs sync.Map
			work := func(delay time.Duration) ([]batch.Result, error) {
				time.Sleep(delay)
				journal := db.load()
				time.Sleep(ms)
				b, err := r.executor(batch.Options{After: func(_ context.Context, result *batch.Result) {
					_, again := runs.LoadOrStore(result.Call.ID, true)
					assert.False(t, again, result.Call.ID)
				}}).Resume(t.Context(), bytes.NewReader(journal))
				require.NoError(t, err)
				b.Journal(&rowWriter{db, len(journal)})
				return b.Finish(nil), b.Err()
			}
			var workers sync.WaitGroup
			var errs [2]error
			for i, delay := range []time.Duration{0, late} {
				workers.Go(func() { _, errs[i] = work(delay) })
			}
			workers.Wait()
			if late == 0 {
				assert.ErrorIs(t, errors.Join(errs[:]...), errDuplicateKey)
				assert.Contains(t, errs, nil)
			}

			want := []string{"succeeded", "succeeded", "succeeded"}
			if late == 5*ms {
				// To the second worker the first looks dead, and its next row shuts the first out.
				want = []string{"succeeded", "abandoned", "skipped"}
			}
			results, err := work(0)
			require.NoError(t, err)
			assert.Equal(t, want, statuses(results))
			_, notified := runs.Load("notify")
			assert.Equal(t, want[2] == "succeeded", notified)
		})
	}
}
