package task_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/tools/task"
)

// BenchmarkDelegates starts delegates that each edit a file of their own five
// times, and collects their reports.
func BenchmarkDelegates(b *testing.B) {
	for _, latency := range []time.Duration{0, 10 * time.Millisecond} {
		for _, count := range []int{1, 10} {
			b.Run(fmt.Sprintf("latency=%v/delegates=%d", latency, count), func(b *testing.B) {
				var calls []batch.Call
				for i := range count {
					calls = append(calls, busy(fmt.Sprint("file", i), 5))
				}
				benchmark(b, latency, append(calls, waitAll))
			})
		}
	}
}

// BenchmarkTooManyTasks is a runaway response, most of whose calls are refused.
func BenchmarkTooManyTasks(b *testing.B) {
	for _, count := range []int{100, 1000, 9999} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			benchmark(b, 10*time.Millisecond, append(slices.Repeat([]batch.Call{busy("a", 2)}, count), call("TaskStop", "")))
		})
	}
}

func benchmark(b *testing.B, latency time.Duration, calls []batch.Call) {
	team, err := task.New(func(context.Context, batch.Call) (batch.Output, error) {
		time.Sleep(latency)
		return batch.Output{}, nil
	}, &batch.Options{Root: b.TempDir()}, task.Options{Kinds: kinds, Run: scripted})
	require.NoError(b, err)
	defer team.Close()
	b.ReportAllocs()
	for b.Loop() {
		results := team.Executor().Run(b.Context(), calls)
		require.NoError(b, results[0].Err)
		require.NoError(b, results[len(calls)-1].Err)
	}
}
