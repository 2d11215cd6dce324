package batch_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/toolbatch/toolbatch/batch"
)

func TestBoundShowsWhatWasDeclaredHoweverTheCallIsScheduled(t *testing.T) {
	for args, writes := range map[string][]string{
		`{"path":"build/../x"}`: {"x"}, `{"path":["x",""]}`: {"x"}, `{"path":["no/../x","y"]}`: {"x", "y"}, `{}`: nil,
	} {
		inBubble(t, func(t *testing.T, r *rig) {
			var want []string
			for _, name := range writes {
				want = append(want, r.path(name))
			}
			var bound batch.Binding
			exec := r.executor(batch.Options{Before: func(ctx context.Context, call *batch.Call) error {
				bound, _ = batch.Bound(ctx, *call)
				return nil
			}})
			calls := []batch.Call{raw("Write", args)}
			assert.Equal(t, batch.KindBarrier, exec.Plan(t.Context(), calls)[0].Access.Kind)
			exec.Run(t.Context(), calls)
			assert.Equal(t, batch.KindWrite, bound.Kind, args)
			assert.Equal(t, want, bound.Writes, args)
		})
	}
}

func TestAWriteThatRunsAloneStillLocksItsPaths(t *testing.T) {
	remove := func(batch.Call) (batch.Access, error) {
		return batch.Access{Kind: batch.KindWrite, Writes: []string{"a"}, Why: "removes a file"}, nil
	}
	inBubble(t, func(t *testing.T, r *rig) {
		r.On("0").Takes(time.Second)
		tools := batch.DefaultTools()
		tools["rm"] = remove
		results := r.start(t.Context(), batch.Options{Policy: batch.Paths, Tools: tools}, named("rm")[0], read("unrelated", "b"))
		r.run(batch.Options{}, read("other agent", "a"))
		results()
		r.InOrder("0", "unrelated")
		r.InOrder("0", "other agent")
	})
}

func TestEachCallCarriesItsOwnValue(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		declared := 0
		tool := func(batch.Call) (batch.Access, error) {
			declared++
			return batch.Access{Kind: batch.KindRead, Value: declared}, nil
		}
		r.On("").Do(func(ctx context.Context, call batch.Call) (batch.Output, error) {
			bound, _ := batch.Bound(ctx, call)
			return batch.Output{Value: bound.Value}, nil
		})
		r.On("bash").Takes(ms)
		results := r.run(batch.Options{Tools: map[string]batch.Tool{"t": tool}}, bash("bash"), raw("t", "{}"), raw("t", "{}"), raw("t", "{}"))
		for i, result := range results[1:] {
			assert.Equal(t, i+1, result.Output.Value)
		}
	})
}

func TestCheckRejectsAResolvedPathBeforeAnyHookOrLock(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.symlink("secret", "a")
		tool := func(batch.Call) (batch.Access, error) {
			return batch.Access{Kind: batch.KindRead, Reads: []string{"a"}, Check: func(resolved batch.Access) error {
				assert.Equal(t, []string{r.path("secret")}, resolved.Reads)
				return errDenied
			}}, nil
		}
		result := r.run(batch.Options{Tools: map[string]batch.Tool{"t": tool}, Before: answering("0", errTool)}, named("t")...)[0]
		assert.Equal(t, batch.StatusRejected, result.Status)
		assert.Equal(t, errDenied, result.Err)
	})
}

func TestBeforeCanHandTheToolAValueOrAnswerTheCall(t *testing.T) {
	type approvalKey struct{}
	inBubble(t, func(t *testing.T, r *rig) {
		r.On("approved").Do(func(ctx context.Context, _ batch.Call) (batch.Output, error) {
			return batch.Output{Value: ctx.Value(approvalKey{})}, nil
		})
		results := r.run(batch.Options{Before: func(ctx context.Context, _ *batch.Call) error {
			batch.Intercept(ctx, func(ctx context.Context, call batch.Call, next batch.Dispatcher) (batch.Output, error) {
				if call.ID == "cached" {
					return batch.Output{Text: "from the cache"}, nil
				}
				return next(context.WithValue(ctx, approvalKey{}, "yes"), call)
			})
			return nil
		}}, edit("approved", "a"), read("cached", "a"))
		assert.Equal(t, "yes", results[0].Output.Value)
		assert.Equal(t, "from the cache", results[1].Text())
		r.NotStarted("cached")
	})
}

func TestAHostCanStoreAResultBeforeEarlierOnesExist(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.On("0").Takes(time.Hour)
		var stored []string
		defer r.start(t.Context(), batch.Options{OnEvent: func(event batch.Event) {
			if event.Type == batch.EventFinished {
				stored = append(stored, event.Result.Text())
			}
		}}, reads(2)...)()
		synctest.Wait()
		assert.Equal(t, []string{"1"}, stored)
	})
}

func TestAToolLearnsWhatTheModelHasSeen(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		var seen []string
		r.then("0", func(ctx context.Context, _ batch.Call) {
			batch.OnSeen(ctx, func(result batch.Result) { seen = append(seen, result.Text()) })
		})
		r.then("nests", func(ctx context.Context, _ batch.Call) { batch.ExecutorOf(ctx).Run(ctx, reads(1)) })
		exec := r.executor(batch.Options{Before: answering("pauses", batch.ErrPause)})

		b := exec.Begin(t.Context())
		b.Add(reads(1)[0])
		synctest.Wait()
		b.Finish(errTool)
		exec.Run(t.Context(), []batch.Call{bash("nests")})
		exec.Run(t.Context(), append(reads(1), bash("pauses")))
		assert.Empty(t, seen)

		exec.Run(t.Context(), reads(1))
		assert.Equal(t, []string{"0"}, seen)
	})
}
