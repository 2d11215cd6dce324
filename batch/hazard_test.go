package batch_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/internal/ledger"
)

func TestAStartThatLacksOnlyItsLineEndStillCounts(t *testing.T) {
	for _, end := range []string{"", "\r", "\x00\x00\x00", "\x18"} {
		inBubble(t, func(t *testing.T, r *rig) {
			var live, crashed bytes.Buffer
			r.then("append", func(context.Context, batch.Call) { crashed.WriteString(strings.TrimSpace(live.String()) + end) })
			runJournaled(t.Context(), r.executor(batch.Options{}), &live, bash("append"), bash("next"))
			for range 3 {
				assert.Equal(t, []string{"abandoned", "skipped"}, statuses(r.resume(batch.Options{}, &crashed)))
			}
		})
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestAWriterThatDoesNotReturnFailsTheJournal(t *testing.T) {
	for _, leave := range []func(){func() { panic("boom") }, runtime.Goexit} {
		for at, want := range map[string][]string{
			`"start"`:     {"rejected", "rejected", "rejected"},
			`"succeeded"`: {"rejected", "succeeded", "rejected"},
			`"rejected"`:  {"rejected", "rejected", "rejected"},
		} {
			inBubble(t, func(t *testing.T, r *rig) {
				b := r.executor(batch.Options{Before: denying("0")}).Begin(t.Context())
				b.Journal(writerFunc(func(line []byte) (int, error) {
					if bytes.Contains(line, []byte(at)) {
						leave()
					}
					return len(line), nil
				}))
				// Add and Finish write too, so the goroutine that is lost may be theirs.
				for _, call := range named("a b c") {
					go b.Add(call)
					synctest.Wait()
				}
				b.Eager()
				synctest.Wait()
				assert.Equal(t, want, statuses(b.Finish(nil)), at)
				assert.ErrorAs(t, b.Err(), new(*batch.PanicError))
			})
		}
	}
}

type marshalFunc func()

func (f marshalFunc) MarshalJSON() ([]byte, error) {
	f()
	return nil, errTool
}

func TestAValueThatCannotBeStoredCostsOnlyItself(t *testing.T) {
	deep := json.RawMessage(strings.Repeat("[", 9_999) + strings.Repeat("]", 9_999))
	for _, value := range []any{marshalFunc(func() {}), marshalFunc(func() { panic("boom") }), marshalFunc(runtime.Goexit), deep} {
		inBubble(t, func(t *testing.T, r *rig) {
			r.On("odd").Do(func(context.Context, batch.Call) (batch.Output, error) {
				return batch.Output{Text: "text", Value: value}, nil
			})
			var journal bytes.Buffer
			results := runJournaled(t.Context(), r.executor(batch.Options{}), &journal, bash("odd"), bash("next"))
			assert.Equal(t, []string{"succeeded", "succeeded"}, statuses(results))
			assert.Equal(t, batch.Output{Text: "text"}, r.resume(batch.Options{}, &journal)[0].Output)
		})
	}
}

func TestAToolMayPassOnTheErrorOfANestedCallThatWaitsForAPause(t *testing.T) {
	// State that is not JSON would be lost, and the tool would begin again.
	for saved, want := range map[string]batch.Status{`{"step":1}`: batch.StatusPaused, `step 1`: batch.StatusFailed} {
		inBubble(t, func(t *testing.T, r *rig) {
			r.On("outer").Do(func(ctx context.Context, call batch.Call) (batch.Output, error) {
				if bound, _ := batch.Bound(ctx, call); bound.Resumed != nil {
					return batch.Output{Text: string(bound.Resumed)}, nil
				}
				nested := batch.ExecutorOf(ctx).Run(ctx, []batch.Call{bash("append"), bash("deploy"), bash("last")})
				return batch.Output{Value: json.RawMessage(saved)}, nested[2].Err
			})
			var journal bytes.Buffer
			opts := batch.Options{Before: answering("deploy", batch.ErrPause)}
			require.Equal(t, want, runJournaled(t.Context(), r.executor(opts), &journal, bash("outer"))[0].Status)
			if result := r.resume(opts, &journal)[0]; want == batch.StatusPaused {
				assert.Equal(t, saved, result.Text())
			}
		})
	}
}

func TestACallThatPausesAfterAStopIsSkipped(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.On("stops").Takes(ms)
		r.then("stops", func(ctx context.Context, _ batch.Call) { batch.Stop(ctx, nil) })
		r.On("pauses").Takes(2 * ms).Do(func(context.Context, batch.Call) (batch.Output, error) { return batch.Output{}, batch.ErrPause })
		var journal bytes.Buffer
		want := []string{"succeeded", "skipped"}
		assert.Equal(t, want, statuses(runJournaled(t.Context(), r.executor(batch.Options{}), &journal, read("stops", "a"), read("pauses", "b"))))
		assert.Equal(t, want, statuses(r.resume(batch.Options{}, &journal)))
	})
}

func TestACallThatAResumeReportsAsNotRunNeverRuns(t *testing.T) {
	for want, streamErr := range map[string]error{"canceled": nil, "skipped": errDenied} {
		inBubble(t, func(t *testing.T, r *rig) {
			var journal bytes.Buffer
			runJournaled(t.Context(), r.executor(batch.Options{Before: answering("deploy", batch.ErrPause)}), &journal, bash("deploy"))
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			b, err := r.executor(batch.Options{}).Resume(ctx, strings.NewReader(journal.String()))
			require.NoError(t, err)
			if streamErr == nil {
				cancel()
				synctest.Wait()
			}
			b.Journal(&journal)
			assert.Equal(t, []string{want}, statuses(b.Finish(streamErr)))
			assert.Equal(t, []string{want}, statuses(r.resume(batch.Options{}, &journal)))
		})
	}
}

func TestAJournalGrowsInStepWithItsApprovals(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		size := func(count int) int {
			var calls []batch.Call
			var known ledger.Ledger
			for i := range count {
				calls = append(calls, edit(strconv.Itoa(i), strconv.Itoa(i)))
				known.Wrote(ledger.File{Path: r.path(strconv.Itoa(i))})
			}
			exec := r.executor(batch.Options{Before: answering("0", batch.ErrPause)})
			require.NoError(t, exec.RestoreSeen(known.ExportAll()))
			var journal bytes.Buffer
			runJournaled(t.Context(), exec, &journal, calls...)
			for i := range count {
				results := r.resume(batch.Options{Before: answering(strconv.Itoa(i+1), batch.ErrPause)}, &journal)
				require.NoError(t, results[i].Err)
			}
			return journal.Len()
		}
		assert.Less(t, size(40), 5*size(10))
	})
}

func TestAWriterOfUnknownSizeGetsTheWholeBatch(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		var old, fresh bytes.Buffer
		runJournaled(t.Context(), r.executor(batch.Options{Before: answering("deploy", batch.ErrPause)}), &old, bash("append"), bash("deploy"))
		old.WriteString(`{"type":"sta`)
		b, err := r.executor(batch.Options{}).Resume(t.Context(), strings.NewReader(old.String()))
		require.NoError(t, err)
		b.Journal(io.MultiWriter(&old, &fresh))
		want := b.Finish(nil)
		assert.Equal(t, want, r.resume(batch.Options{}, &old))
		assert.Equal(t, want, r.resume(batch.Options{}, &fresh))
		r.InOrder("append", "deploy")
	})
}

// A watchedContext counts how often it is asked whether it has ended.
type watchedContext struct {
	context.Context
	asked atomic.Int64
}

func (c *watchedContext) Err() error {
	c.asked.Add(1)
	return c.Context.Err()
}

func TestCancelingAJournaledBatchTakesLinearWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const count = 500
		inner, cancel := context.WithCancel(t.Context())
		time.AfterFunc(ms, cancel)
		ctx := &watchedContext{Context: inner}
		exec := sampleExecutor(t, batch.Options{}, func(ctx context.Context, _ batch.Call) (batch.Output, error) {
			<-ctx.Done()
			return batch.Output{}, nil
		})
		results := runJournaled(ctx, exec, io.Discard, slices.Repeat([]batch.Call{task("")}, count)...)
		require.NoError(t, results[count-1].Err)
		assert.Less(t, ctx.asked.Load(), int64(30*count))
	})
}

func TestALongLineIsReadWholeOrRefusedWithoutASecondCopy(t *testing.T) {
	const limit = 8 << 20
	exec := sampleExecutor(t, batch.Options{MaxJournalBytes: limit}, noop)
	var journal bytes.Buffer
	want := runJournaled(t.Context(), exec, &journal, bash(strings.Repeat("0123456", 10_000)))
	b, err := exec.Resume(t.Context(), &journal)
	require.NoError(t, err)
	assert.Equal(t, want, b.Finish(nil))

	endless := strings.NewReader(`{"type":"` + strings.Repeat("x", limit))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err = exec.Resume(t.Context(), endless)
	runtime.ReadMemStats(&after)
	assert.ErrorContains(t, err, "MaxJournalBytes")
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(limit*3/2))
}
