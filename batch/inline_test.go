package batch_test

import (
	"bytes"
	"context"
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
)

// inlines makes a fake run calls as its own work.
func (r *rig) inlines(id string, calls ...batch.Call) {
	r.then(id, func(ctx context.Context, _ batch.Call) {
		b := batch.ExecutorOf(ctx).Begin(ctx)
		b.Inline()
		for _, call := range calls {
			b.Add(call)
		}
		b.Finish(nil)
	})
}

func TestStopInAnInlineBatchStopsItsCallersBatch(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.inlines("outer", bash("done"))
		r.then("done", func(ctx context.Context, _ batch.Call) { batch.Stop(ctx, errDenied) })
		results := r.run(batch.Options{}, bash("outer"), read("later", "a"))
		assert.Equal(t, []string{"succeeded", "skipped"}, statuses(results))
		assert.ErrorIs(t, results[1].Err, errDenied)
	})
}

func TestADelegateOfAnInlineBatchHoldsUpItsCallersBatch(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.inlines("outer", task("delegate"))
		r.then("delegate", func(ctx context.Context, _ batch.Call) { time.AfterFunc(50*ms, batch.Started(ctx)) })
		began := time.Now()
		r.then("later", func(context.Context, batch.Call) { assert.Equal(t, 50*ms, time.Since(began)) })
		assert.Equal(t, []string{"succeeded", "succeeded"}, statuses(r.run(batch.Options{}, bash("outer"), read("later", "a"))))
	})
}

func TestAToolWithAnInlineBatchOutlastsItsCallsButNotForLong(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		r.then("outer", func(ctx context.Context, _ batch.Call) {
			b := batch.ExecutorOf(ctx).Begin(ctx)
			b.Inline()
			b.Finish(nil)
			cancel()
			<-t.Context().Done()
		})
		began := time.Now()
		results := r.executor(batch.Options{Grace: time.Second}).Run(ctx, []batch.Call{bash("outer")})
		assert.Equal(t, []string{"abandoned"}, statuses(results))
		assert.Equal(t, 1100*ms, time.Since(began))
	})
}

func TestAResumedInlineBatchTakesMoreCalls(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		var journal bytes.Buffer
		pausing := func(id string) *batch.Executor {
			return r.executor(batch.Options{Before: func(_ context.Context, call *batch.Call) error {
				if call.ID == id {
					return batch.ErrPause
				}
				return nil
			}})
		}
		resume := func(exec *batch.Executor) *batch.Batch {
			b, err := exec.Resume(t.Context(), bytes.NewReader(journal.Bytes()))
			require.NoError(t, err)
			b.Inline()
			b.Journal(&journal)
			return b
		}
		b := pausing("first").Begin(t.Context())
		b.Inline()
		b.Journal(&journal)
		b.Add(edit("first", "a"))
		assert.Equal(t, []string{"paused"}, statuses(b.Finish(nil)))

		b = resume(pausing("second"))
		assert.Equal(t, batch.StatusSucceeded, b.Wait(0).Status)
		b.Add(edit("second", "a"))
		assert.Equal(t, []string{"succeeded", "paused"}, statuses(b.Finish(nil)))

		b = resume(pausing("first"))
		b.Add(read("third", "a"))
		assert.Equal(t, []string{"succeeded", "succeeded", "succeeded"}, statuses(b.Finish(nil)))
	})
}

func TestACallRefusedAfterItsPauseSaysWhatItHadDone(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.On("half").Do(func(context.Context, batch.Call) (batch.Output, error) {
			return batch.Output{Text: "one of two done", Value: json.RawMessage(`1`)}, batch.ErrPause
		})
		var journal bytes.Buffer
		b := r.executor(batch.Options{}).Begin(t.Context())
		b.Journal(&journal)
		b.Add(bash("half"))
		b.Finish(nil)

		b, err := r.executor(batch.Options{Before: denying("half")}).Resume(t.Context(), &journal)
		require.NoError(t, err)
		assert.Equal(t, "one of two done\ndenied", b.Finish(nil)[0].Text())
	})
}
