package batch_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
)

func runJournaled(ctx context.Context, exec *batch.Executor, journal io.Writer, calls ...batch.Call) []batch.Result {
	b := exec.Begin(ctx)
	b.Journal(journal)
	for _, call := range calls {
		b.Add(call)
	}
	return b.Finish(nil)
}

// resume carries on in a new executor, and appends to the journal.
func (r *rig) resume(opts batch.Options, journal *bytes.Buffer) []batch.Result {
	r.t.Helper()
	b, err := r.executor(opts).Resume(r.t.Context(), bytes.NewReader(journal.Bytes()))
	require.NoError(r.t, err)
	b.Journal(journal)
	defer func() { require.NoError(r.t, b.Err()) }()
	return b.Finish(nil)
}

func TestAPauseCanFollowAPauseAndTheAnswerCanBeNo(t *testing.T) {
	underEachPolicy(t, func(t *testing.T, r *rig, policy batch.Policy) {
		var journal bytes.Buffer
		opts := batch.Options{Policy: policy, Before: answering("deploy", batch.ErrPause)}
		results := runJournaled(t.Context(), r.executor(opts), &journal, bash("append"), bash("deploy"), bash("notify"), read("read", "a"))
		assert.Equal(t, []string{"succeeded", "paused", "paused", "paused"}, statuses(results))
		assert.ErrorIs(t, results[3].Err, batch.ErrPause)

		opts.Before = answering("notify", batch.ErrPause)
		assert.Equal(t, []string{"succeeded", "succeeded", "paused", "paused"}, statuses(r.resume(opts, &journal)))
		opts.Before = denying("notify")
		for range 2 {
			results = r.resume(opts, &journal)
			assert.Equal(t, []string{"succeeded", "succeeded", "rejected", "succeeded"}, statuses(results))
			assert.Equal(t, "append", results[0].Text())
			assert.ErrorIs(t, results[2].Err, errDenied)
		}
		r.InOrder("append", "deploy", "read") // and each ran once
	})
}

func TestIndependentApprovalsAreCollectedTogetherAndNothingIsHeld(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		var asked []string
		for _, id := range []string{"a", "b", "again"} {
			r.On(id).Do(func(ctx context.Context, _ batch.Call) (batch.Output, error) {
				_ = batch.Ask(ctx, func(context.Context) error {
					asked = append(asked, id)
					return fmt.Errorf("needs approval: %w", batch.ErrPause)
				})
				return batch.Output{Text: "permission denied"}, nil
			})
		}
		exec := r.executor(batch.Options{Policy: batch.Paths, Limit: 1})
		results := exec.Run(t.Context(), []batch.Call{edit("a", "a"), edit("again", "a"), edit("b", "b"), read("c", "c")})
		assert.Equal(t, []string{"paused", "paused", "paused", "succeeded"}, statuses(results))
		assert.Equal(t, []string{"a", "b"}, asked)
		assert.Equal(t, "needs approval: paused", results[0].Text())
		began := time.Now()
		assert.NoError(t, exec.Run(t.Context(), []batch.Call{edit("next", "a")})[0].Err)
		assert.Zero(t, time.Since(began))
	})
}

func TestACallBehindAPausedBarrierIsJudgedOnlyAfterIt(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		tool := func(batch.Call) (batch.Access, error) {
			return batch.Access{Kind: batch.KindRead, Reads: []string{"a"}, Check: func(batch.Access) error {
				_, err := os.Stat(r.path("a"))
				return err
			}}, nil
		}
		r.then("0", func(context.Context, batch.Call) { r.create("a") })
		var journal bytes.Buffer
		opts := batch.Options{Tools: map[string]batch.Tool{"t": tool}, Before: answering("0", batch.ErrPause)}
		assert.Equal(t, []string{"paused", "paused"}, statuses(runJournaled(t.Context(), r.executor(opts), &journal, named("touch t")...)))
		opts.Before = nil
		assert.Equal(t, []string{"succeeded", "succeeded"}, statuses(r.resume(opts, &journal)))
	})
}

func TestACrashLeavesAnEffectUnknownAndAReadToRunAgain(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		var live, crashed bytes.Buffer
		r.On("read").Takes(time.Second)
		r.On("write").Takes(ms)
		r.then("write", func(context.Context, batch.Call) { crashed.Write(live.Bytes()) })
		opts := batch.Options{Policy: batch.Paths, Before: func(_ context.Context, call *batch.Call) error {
			if call.ID == "write" {
				*call = edit("", "a")
			}
			return nil
		}}
		runJournaled(t.Context(), r.executor(opts), &live, read("read", "r"), edit("write", "elsewhere"), read("behind", "a"), edit("free", "b"))
		for range 2 {
			results := r.resume(batch.Options{Policy: batch.Paths}, &crashed)
			assert.Equal(t, []string{"succeeded", "abandoned", "skipped", "succeeded"}, statuses(results))
			assert.ErrorContains(t, results[1].Err, "outcome unknown")
		}
	})
}

func TestAResponseThatNeverCompletedStartsNothing(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		var live bytes.Buffer
		b := r.executor(batch.Options{Before: answering("write", batch.ErrPause)}).Begin(t.Context())
		b.Journal(&live)
		b.Add(read("read", "a"))
		b.Add(edit("write", "a"))
		synctest.Wait()
		crashed := bytes.NewBuffer(slices.Clone(live.Bytes()))
		want := []string{"succeeded", "skipped"}
		assert.Equal(t, want, statuses(b.Finish(errTool)), "nobody is to be asked about it")
		for _, journal := range []*bytes.Buffer{crashed, crashed, &live} {
			assert.Equal(t, want, statuses(r.resume(batch.Options{}, journal)))
		}
	})
}

func TestAStopAndACancellationHoldAfterAResume(t *testing.T) {
	for want, halt := range map[string]func(context.Context, context.CancelFunc){
		"skipped":  func(ctx context.Context, _ context.CancelFunc) { batch.Stop(ctx, nil) },
		"canceled": func(_ context.Context, cancel context.CancelFunc) { cancel() },
	} {
		inBubble(t, func(t *testing.T, r *rig) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			r.On("0").Takes(ms)
			r.then("0", func(ctx context.Context, _ batch.Call) { halt(ctx, cancel) })
			var journal bytes.Buffer
			runJournaled(ctx, r.executor(batch.Options{}), &journal, named("a b c")...)
			lines := bytes.SplitAfter(journal.Bytes(), []byte("\n"))
			for cut := len(lines); cut > 0; cut-- {
				results := r.resume(batch.Options{}, bytes.NewBuffer(bytes.Join(lines[:cut], nil)))
				if results[0].Status != batch.StatusSucceeded {
					break
				}
				assert.NotContains(t, statuses(results[1:]), "succeeded")
			}
			assert.Equal(t, []string{"succeeded", want, want}, statuses(r.resume(batch.Options{}, &journal)))
		})
	}
}

func TestAResumedBatchWaitsForFinishAndMayUseANewJournal(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		var old, fresh bytes.Buffer
		runJournaled(t.Context(), r.executor(batch.Options{Before: answering("read", batch.ErrPause)}), &old, bash("append"), read("read", "a"))
		b, err := r.executor(batch.Options{}).Resume(t.Context(), bytes.NewReader(old.Bytes()))
		require.NoError(t, err)
		b.Journal(&fresh)
		synctest.Wait()
		r.NotStarted("read")
		assert.Panics(t, func() { b.Add(bash("more")) })
		assert.Panics(t, func() { b.Journal(&fresh) })
		want := b.Finish(nil)
		old.Write(fresh.Bytes())
		assert.Equal(t, want, r.resume(batch.Options{}, &fresh))
		assert.Equal(t, want, r.resume(batch.Options{}, &old))
		r.InOrder("append", "read")
	})
}

func TestAToolPausesOverNestedEffectsOnlyIfItSavesItsState(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		opts := batch.Options{Before: answering("deploy", batch.ErrPause)}
		r.On("forgets").Do(func(ctx context.Context, _ batch.Call) (batch.Output, error) {
			return batch.Output{}, batch.ExecutorOf(ctx).Run(ctx, []batch.Call{bash("other"), bash("deploy")})[1].Err
		})
		result := r.run(opts, bash("forgets"))[0]
		assert.Equal(t, batch.StatusFailed, result.Status)
		assert.NotErrorIs(t, result.Err, batch.ErrPause)

		r.On("saves").Do(func(ctx context.Context, call batch.Call) (batch.Output, error) {
			var nested bytes.Buffer
			bound, _ := batch.Bound(ctx, call)
			if bound.Resumed == nil {
				err := runJournaled(ctx, batch.ExecutorOf(ctx), &nested, bash("append"), bash("deploy"))[1].Err
				saved, _ := json.Marshal(nested.String())
				return batch.Output{Value: json.RawMessage(saved)}, err
			}
			var saved string
			require.NoError(t, json.Unmarshal(bound.Resumed, &saved))
			b, err := batch.ExecutorOf(ctx).Resume(ctx, bytes.NewBufferString(saved))
			require.NoError(t, err)
			return b.Finish(nil)[1].Output, nil
		})
		var journal bytes.Buffer
		assert.Equal(t, batch.StatusPaused, runJournaled(t.Context(), r.executor(opts), &journal, bash("saves"))[0].Status)
		assert.Equal(t, batch.StatusPaused, r.resume(batch.Options{Before: answering("saves", batch.ErrPause)}, &journal)[0].Status)
		assert.Equal(t, "deploy", r.resume(batch.Options{}, &journal)[0].Text())
		r.InOrder("append", "deploy")
	})
}
