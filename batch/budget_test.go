package batch_test

import (
	"context"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
)

// sized returns reads whose texts have these sizes.
func (r *rig) sized(sizes ...int) []batch.Call {
	calls := reads(len(sizes))
	for i, call := range calls {
		r.On(call.ID).Do(func(context.Context, batch.Call) (batch.Output, error) {
			return batch.Output{Text: "<" + strings.Repeat("é", sizes[i]/2-1) + ">"}, nil
		})
	}
	return calls
}

func told(results []batch.Result) (sum int) {
	for _, result := range results {
		sum += len(result.Text())
	}
	return sum
}

func TestLongResultsShareTheBudgetAndSmallOnesStayWhole(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		results := r.run(batch.Options{}, r.sized(append(slices.Repeat([]int{130_000}, 9), 5_000_000, 2_000)...)...)
		assert.InDelta(t, 200_000, told(results), 11*80)
		assert.Len(t, results[10].Text(), 2_000)
		assert.Len(t, results[9].Output.Text, 5_000_000)
		for _, result := range results[:10] {
			assert.InDelta(t, 19_800, len(result.Text()), 80)
			assert.Regexp(t, `^<é+\n\[\.\.\. \d+ bytes cut .*\]\né+>$`, result.Text())
		}
		assert.Contains(t, results[0].Text(), " 110202 bytes cut")
	})
}

func TestResultsThatFitAreNotCut(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		assert.Equal(t, 200_000, told(r.run(batch.Options{}, r.sized(190_000, 10_000)...)))
		assert.Equal(t, 5_000_000, told(r.run(batch.Options{Budget: -1}, r.sized(5_000_000)...)))
	})
}

func TestACutKeepsTheError(t *testing.T) {
	result := batch.Result{Output: batch.Output{Text: strings.Repeat("x", 1000)}, Err: errTool, Budget: 100}
	assert.True(t, strings.HasSuffix(result.Text(), errTool.Error()))
}

func TestACutNeverDependsOnTiming(t *testing.T) {
	for seed := range *seeds {
		random := rand.New(rand.NewPCG(seed, 0))
		sizes, sum := make([]int, 1+random.IntN(30)), 0
		for i := range sizes {
			sizes[i] = 2 + 2*random.IntN(1<<random.IntN(14))
			sum += sizes[i]
		}
		opts := batch.Options{Budget: 1 + random.IntN(20_000)}
		inBubble(t, func(t *testing.T, r *rig) {
			calls := r.sized(sizes...)
			want := r.run(opts, calls...)
			require.LessOrEqual(t, told(want), opts.Budget+80*len(sizes), "seed %d", seed)
			require.GreaterOrEqual(t, told(want), min(sum, opts.Budget), "seed %d", seed)

			b := r.executor(opts).Begin(t.Context())
			go func() {
				for _, call := range calls {
					r.On(call.ID).Takes(time.Duration(random.IntN(20)) * ms)
					b.Add(call)
					time.Sleep(time.Duration(random.IntN(5)) * ms)
				}
				b.Finish(nil)
			}()
			for i, result := range b.Results() {
				require.Equal(t, want[i], result, "seed %d", seed)
				require.True(t, utf8.ValidString(result.Text()))
			}
		})
	}
}

func TestResultsYieldsWhatCannotBeCutWithoutWaiting(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		calls := r.sized(20_000, 30_000, 2)
		r.On("2").Takes(time.Hour)
		b := r.executor(batch.Options{}).Begin(t.Context())
		for _, call := range calls {
			b.Add(call)
		}
		go b.Finish(nil)
		began := time.Now()
		for i := range b.Results() {
			assert.Equal(t, i == 2, time.Since(began) > 0)
		}
	})
}

func TestWaitKeepsAShareBackForLaterCalls(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		b := r.executor(batch.Options{}).Begin(t.Context())
		b.Eager()
		b.Add(edit("edit", "a"))
		assert.NoError(t, b.Wait(0).Err)
		for _, call := range r.sized(500_000, 500_000) {
			b.Add(call)
		}
		first := b.Wait(1)
		assert.InDelta(t, 100_000, len(first.Text()), 80)
		results := b.Finish(nil)
		assert.Equal(t, first, results[1])
		assert.InDelta(t, 200_000, told(results), 160)
		assert.Panics(t, func() { b.Wait(3) })
	})
}

func TestResultsYieldsWhatTheEndOfTheResponseMakesFinal(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		calls := r.sized(2000, 10)
		r.On(calls[1].ID).Takes(time.Hour)
		b := r.executor(batch.Options{Budget: 10_000}).Begin(t.Context())
		b.Add(calls[0])
		b.Add(calls[1])
		began := time.Now()
		time.AfterFunc(time.Second, func() { b.Finish(nil) })
		var times []time.Duration
		for range b.Results() {
			times = append(times, time.Since(began))
		}
		assert.Equal(t, []time.Duration{time.Second, time.Hour}, times)
	})
}

func TestResultsHoldsBackWhatLaterCallsMayStillCut(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		calls := r.sized(slices.Repeat([]int{4000}, 5)...)
		b := r.executor(batch.Options{Budget: 10_000}).Begin(t.Context())
		b.Add(calls[0])
		time.AfterFunc(time.Second, func() {
			for _, call := range calls[1:] {
				b.Add(call)
			}
			b.Finish(nil)
		})
		var yielded []batch.Result
		for _, result := range b.Results() {
			yielded = append(yielded, result)
		}
		assert.Equal(t, told(b.Finish(nil)), told(yielded))
	})
}
