package batch_test

import (
	"context"
	"path"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/preflight"
)

// BenchmarkCrowd reports the cost of a call in a batch of 10,000, as a ratio to that in a
// batch of 1,000, when all the calls wait for something at once.
func BenchmarkCrowd(b *testing.B) {
	asking := func(answer error) batch.Dispatcher {
		return func(ctx context.Context, _ batch.Call) (batch.Output, error) {
			return batch.Output{}, batch.Ask(ctx, func(context.Context) error { return answer })
		}
	}
	remote := func(_ context.Context, root, name string) (preflight.Path, error) {
		return preflight.Path{Name: path.Join(root, name)}, nil
	}
	long := strings.Repeat("x", 1<<20)
	firstIsLong := func(_ context.Context, call batch.Call) (batch.Output, error) {
		if call.ID == "0" {
			return batch.Output{Text: long}, errTool
		}
		return batch.Output{}, nil
	}
	for _, crowd := range []struct {
		name, tool string
		dispatch   batch.Dispatcher
		resolver   preflight.Resolver
		reader     func(run *batch.Batch, index int) // one for each call, beside the batch
	}{
		{name: "ask", tool: "Edit", dispatch: asking(nil)},
		{name: "ask-remote", tool: "Edit", dispatch: asking(nil), resolver: remote},
		{name: "pause", tool: "Edit", dispatch: asking(batch.ErrPause)},
		{name: "apart", tool: "todos", dispatch: asking(nil)},
		{name: "wait", tool: "todos", dispatch: noop, reader: func(run *batch.Batch, index int) { run.Wait(index) }},
		{name: "results", tool: "todos", dispatch: firstIsLong, reader: func(run *batch.Batch, index int) {
			if index == 0 {
				for range run.Results() {
				}
			}
		}},
	} {
		b.Run(crowd.name, func(b *testing.B) {
			run := func(size int) time.Duration {
				added := make(chan struct{})
				exec, err := batch.New(func(ctx context.Context, call batch.Call) (batch.Output, error) {
					if call.ID == "0" {
						_ = batch.Idle(ctx, func(context.Context) error { <-added; return nil })
					}
					return crowd.dispatch(ctx, call)
				}, &batch.Options{Root: b.TempDir(), Policy: batch.Paths, Tools: hostTools(), Resolver: crowd.resolver, EagerEffects: true})
				require.NoError(b, err)
				began, run := time.Now(), exec.Begin(b.Context())
				var readers sync.WaitGroup
				for i := range size {
					call := edit(strconv.Itoa(i), strconv.Itoa(i))
					call.Name = crowd.tool
					run.Add(call)
					if crowd.reader != nil {
						readers.Go(func() { crowd.reader(run, i) })
					}
				}
				close(added)
				run.Finish(nil)
				readers.Wait()
				return time.Since(began)
			}
			var small, large time.Duration
			for b.Loop() {
				for range 10 {
					small += run(1_000)
				}
				large += run(10_000)
			}
			b.ReportMetric(float64(large)/float64(b.N)/10_000, "ns/call")
			b.ReportMetric(float64(large)/float64(small), "10k/1k")
		})
	}
}
