package relay_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/relay"
	"github.com/toolbatch/toolbatch/pathlock"
)

type jobFunc batch.Dispatcher

func (f jobFunc) Run(ctx context.Context, call batch.Call) (batch.Output, error) { return f(ctx, call) }

func says(text string) jobFunc {
	return func(_ context.Context, call batch.Call) (batch.Output, error) {
		time.Sleep(time.Second)
		return batch.Output{Text: text + call.Name}, nil
	}
}

func begin(t *testing.T, wrap func(batch.Dispatcher) batch.Dispatcher) *relay.Batch {
	exec, err := relay.NewExecutor(&batch.Options{Root: t.TempDir(), Policy: batch.Paths, Locker: new(pathlock.PathMutex), Wrap: wrap})
	require.NoError(t, err)
	b := relay.Begin(t.Context(), exec)
	t.Cleanup(func() {
		b.Close(nil)
		b.Wait()
	})
	return b
}

var edit = batch.Call{Name: "Edit", Args: []byte(`{"path":"a"}`)}

func TestWriteHasItsResultWhileTheBatchIsOpen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := begin(t, nil)
		assert.Equal(t, "first Edit", b.Add(edit, says("first ")).Result().Text())
		assert.Equal(t, "second Edit", b.Add(edit, says("second ")).Result().Text())
	})
}

func TestCloseWithACauseSkipsWhatHasNotStarted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := begin(t, nil)
		running, waiting := b.Add(edit, says("")), b.Add(edit, says(""))
		synctest.Wait()
		b.Close(errors.New("stopped"))
		assert.False(t, relay.Refused(running.Result()))
		assert.True(t, relay.Refused(waiting.Result()))
		assert.True(t, relay.Refused(b.Add(edit, says("")).Result()))
	})
}

func TestHostsWrapperMayChangeTheCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := begin(t, func(next batch.Dispatcher) batch.Dispatcher {
			return func(ctx context.Context, call batch.Call) (batch.Output, error) {
				call.Name = "changed"
				return next(ctx, call)
			}
		})
		assert.Equal(t, "changed", b.Add(edit, says("")).Result().Text())
	})
}

func TestNestedBatchOnTheSameExecutorRunsNoJob(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		nest := func(ctx context.Context, call batch.Call) (batch.Output, error) {
			return batch.Output{}, batch.ExecutorOf(ctx).Run(ctx, []batch.Call{call})[0].Err
		}
		assert.ErrorContains(t, begin(t, nil).Add(edit, jobFunc(nest)).Result().Err, "only the calls that its framework hands it")
	})
}
