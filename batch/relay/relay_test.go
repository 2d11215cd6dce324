package relay_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/relay"
	"github.com/toolbatch/toolbatch/pathlock"
)

var (
	read       = batch.Call{Name: "Read", Args: []byte(`{"path":"r"}`)}
	edit       = batch.Call{Name: "Edit", Args: []byte(`{"path":"e"}`)}
	errDropped = errors.New("dropped")
)

// says takes a second, or until its context ends.
func says(text string) jobFunc {
	return func(ctx context.Context, call batch.Call) (batch.Output, error) {
		select {
		case <-time.After(time.Second):
			return batch.Output{Text: text + call.Name}, nil
		case <-ctx.Done():
			return batch.Output{}, ctx.Err()
		}
	}
}

// inBubble runs f with a new batch.
func inBubble(t *testing.T, opts batch.Options, f func(*testing.T, *relay.Batch)) {
	synctest.Test(t, func(t *testing.T) {
		opts.Root, opts.Policy, opts.Locker = t.TempDir(), batch.Paths, new(pathlock.PathMutex)
		exec, err := relay.NewExecutor(&opts)
		require.NoError(t, err)
		b := relay.Begin(t.Context(), exec)
		defer b.Finish(nil)
		f(t, b)
	})
}

func TestOnlyReadsRunBeforeTheRelease(t *testing.T) {
	inBubble(t, batch.Options{EagerEffects: true}, func(t *testing.T, b *relay.Batch) {
		first, second := b.Add(read, says("first ")), b.Add(edit, says("second "))
		assert.Equal(t, "first Read", first.Result().Text())
		time.Sleep(time.Minute)
		start := time.Now()
		b.Release()
		assert.Equal(t, "second Edit", second.Result().Text())
		assert.Equal(t, time.Second, time.Since(start))
		assert.Equal(t, batch.StatusSkipped, b.Add(read, says("")).Result().Status)
	})
}

func TestDroppedBatchCancelsItsReads(t *testing.T) {
	inBubble(t, batch.Options{}, func(t *testing.T, b *relay.Batch) {
		running, waiting := b.Add(read, says("")), b.Add(edit, says(""))
		synctest.Wait()
		b.Finish(errDropped)
		b.Release()
		assert.ErrorIs(t, running.Result().Err, context.Canceled)
		assert.ErrorIs(t, waiting.Result().Err, errDropped)
		assert.ErrorIs(t, b.Add(edit, says("")).Result().Err, errDropped)
	})
}

func TestReadThatIgnoresItsContextHardlyDelaysADrop(t *testing.T) {
	inBubble(t, batch.Options{}, func(t *testing.T, b *relay.Batch) {
		start := time.Now()
		stuck := b.Add(read, jobFunc(func(context.Context, batch.Call) (batch.Output, error) {
			time.Sleep(time.Hour)
			return batch.Output{}, nil
		}))
		synctest.Wait()
		b.Finish(errDropped)
		assert.Equal(t, 100*time.Millisecond, time.Since(start))
		<-stuck.Done()
	})
}

func TestReleasedCallsThatHaveStartedAreLeftToFinish(t *testing.T) {
	inBubble(t, batch.Options{}, func(t *testing.T, b *relay.Batch) {
		early := b.Add(read, says(""))
		synctest.Wait()
		running, waiting := b.Add(edit, says("")), b.Add(edit, says(""))
		b.Release()
		synctest.Wait()
		b.Finish(errDropped)
		assert.NoError(t, early.Result().Err)
		assert.NoError(t, running.Result().Err)
		assert.True(t, relay.Refused(waiting.Result()))
	})
}

func TestLargeResultGetsWhatLaterOnesLeaveOfTheBudget(t *testing.T) {
	inBubble(t, batch.Options{Budget: 1000}, func(t *testing.T, b *relay.Batch) {
		large := b.Add(read, says(strings.Repeat("x", 5000)))
		b.Add(edit, says(""))
		b.Add(edit, says(""))
		b.Release()
		assert.Equal(t, 1000-2*len("Edit"), large.Result().Budget)
	})
}

func TestResultsAreSeenOnlyIfTheFrameworkKeepsThem(t *testing.T) {
	for _, cause := range []error{nil, errDropped} {
		inBubble(t, batch.Options{}, func(t *testing.T, b *relay.Batch) {
			seen := false
			ticket := b.Add(read, jobFunc(func(ctx context.Context, _ batch.Call) (batch.Output, error) {
				batch.OnSeen(ctx, func(batch.Result) { seen = true })
				return batch.Output{}, nil
			}))
			b.Release()
			require.NoError(t, ticket.Result().Err)
			assert.False(t, seen)
			b.Finish(cause)
			assert.Equal(t, cause == nil, seen)
		})
	}
}

func TestTimeoutIsForTheModelToRead(t *testing.T) {
	inBubble(t, batch.Options{Timeout: time.Millisecond}, func(t *testing.T, b *relay.Batch) {
		assert.True(t, relay.Refused(b.Add(read, says("")).Result()))
	})
	assert.False(t, relay.Refused(batch.Result{Status: batch.StatusFailed, Err: context.DeadlineExceeded}))
}

func TestHostsWrapperMayChangeTheCall(t *testing.T) {
	rename := func(next batch.Dispatcher) batch.Dispatcher {
		return func(ctx context.Context, call batch.Call) (batch.Output, error) {
			call.Name = "changed"
			return next(ctx, call)
		}
	}
	inBubble(t, batch.Options{Wrap: rename}, func(t *testing.T, b *relay.Batch) {
		assert.Equal(t, "changed", b.Add(read, says("")).Result().Text())
	})
}

func TestNestedBatchOnTheSameExecutorRunsNoJob(t *testing.T) {
	nest := func(ctx context.Context, _ batch.Call) (batch.Output, error) {
		return batch.Output{}, batch.ExecutorOf(ctx).Run(ctx, []batch.Call{{ID: "nested", Name: read.Name, Args: read.Args}})[0].Err
	}
	const refusal = "only the calls that its framework hands it"
	inBubble(t, batch.Options{}, func(t *testing.T, b *relay.Batch) {
		assert.ErrorContains(t, b.Add(read, jobFunc(nest)).Result().Err, refusal)
	})
	before := func(ctx context.Context, call *batch.Call) (err error) {
		if call.ID != "nested" {
			_, err = nest(ctx, *call)
		}
		return err
	}
	inBubble(t, batch.Options{Before: before}, func(t *testing.T, b *relay.Batch) {
		assert.ErrorContains(t, b.Add(read, says("")).Result().Err, refusal)
	})
}
