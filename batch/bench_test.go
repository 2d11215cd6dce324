package batch_test

import (
	"bytes"
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
)

func noop(context.Context, batch.Call) (batch.Output, error) { return batch.Output{}, nil }

func BenchmarkSixCalls(b *testing.B) {
	for _, policy := range policies {
		b.Run(policy.String(), func(b *testing.B) {
			exec, err := batch.New(func(context.Context, batch.Call) (batch.Output, error) {
				time.Sleep(20 * ms)
				return batch.Output{}, nil
			}, &batch.Options{Root: b.TempDir(), Policy: policy})
			require.NoError(b, err)
			for b.Loop() {
				exec.Run(b.Context(), sixCalls)
			}
		})
	}
}

// BenchmarkScale reports the cost of a call in a batch of 10,000, as a ratio to that in a batch of 1,000.
func BenchmarkScale(b *testing.B) {
	name := func(i int) string { return fmt.Sprintf("d%d/f%d", i%10, i) }
	for _, shape := range []struct {
		name string
		call func(i, of int) batch.Call
	}{
		{"disjoint", func(i, _ int) batch.Call { return edit("", name(i)) }},
		{"one-file", func(int, int) batch.Call { return edit("", "a") }},
		{"searches-between-writes", func(i, _ int) batch.Call { return [2]batch.Call{edit("", name(i)), grep("", "d1")}[i%2] }},
		{"searches-after-writes", func(i, of int) batch.Call { return [2]batch.Call{edit("", name(i)), grep("", "d1")}[2*i/of] }},
	} {
		for _, policy := range []batch.Policy{batch.Segments, batch.Paths} {
			b.Run(shape.name+"/"+policy.String(), func(b *testing.B) {
				exec, err := batch.New(noop, &batch.Options{Root: b.TempDir(), Policy: policy})
				require.NoError(b, err)
				var batches [2][]batch.Call
				for which, size := range []int{1_000, 10_000} {
					for i := range size {
						batches[which] = append(batches[which], shape.call(i, size))
					}
				}
				var spent [2]time.Duration
				for b.Loop() {
					for which, calls := range batches {
						began := time.Now()
						for range 10_000 / len(calls) {
							exec.Run(b.Context(), calls)
						}
						spent[which] += time.Since(began)
					}
				}
				b.ReportMetric(float64(spent[1])/float64(b.N)/10_000, "ns/call")
				b.ReportMetric(float64(spent[1])/float64(spent[0]), "10k/1k")
			})
		}
	}
}

// BenchmarkJournal reports the cost of a batch with a journal in memory, as a ratio to one
// without, and the cost of resuming that journal.
func BenchmarkJournal(b *testing.B) {
	for _, size := range []int{8, 1_000, 10_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			exec, err := batch.New(noop, &batch.Options{Root: b.TempDir()})
			require.NoError(b, err)
			var calls []batch.Call
			for i := range size {
				calls = append(calls, [2]func(id, path string) batch.Call{read, edit}[i%2](fmt.Sprint("call_", i), fmt.Sprintf("src/f%d", i)))
			}
			var journal bytes.Buffer
			var spent [2]time.Duration
			for b.Loop() {
				for which := range spent {
					began := time.Now()
					run := exec.Begin(b.Context())
					if which == 1 {
						journal.Reset()
						run.Journal(&journal)
					}
					for _, call := range calls {
						run.Add(call)
					}
					run.Finish(nil)
					spent[which] += time.Since(began)
				}
			}
			began := time.Now()
			for range 10_000 / size {
				run, err := exec.Resume(b.Context(), bytes.NewReader(journal.Bytes()))
				require.NoError(b, err)
				run.Finish(nil)
			}
			b.ReportMetric(float64(time.Since(began))/10_000, "ns/resumed")
			b.ReportMetric(float64(spent[1])/float64(b.N*size), "ns/call")
			b.ReportMetric(float64(spent[1])/float64(spent[0]), "journal/none")
		})
	}
}
