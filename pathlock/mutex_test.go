package pathlock

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func granted(r *Reservation) bool {
	select {
	case <-r.Granted():
		return true
	default:
		return false
	}
}

func TestCancellationAtTheMomentOfGrantPassesTheLockOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for range 500 {
			var m PathMutex
			holder, waiter, next := start(&m, write("a")), start(&m, write("a")), start(&m, write("a"))
			go waiter.cancel()
			go holder.lease.Release()
			synctest.Wait()
			require.NotEqual(t, waiter.lease == nil, next.lease == nil, "exactly one holds")
			waiter.end()
			require.NotNil(t, next.lease)
			next.end()
			require.Zero(t, m.table.top)
		}
	})
}

// grantingContext has the lock granted just as it reports its own end.
type grantingContext struct {
	context.Context
	onDone func()
}

func (c grantingContext) Done() <-chan struct{} {
	c.onDone()
	return c.Context.Done()
}

func TestCancellationWinsOverASimultaneousGrant(t *testing.T) {
	for range 100 {
		var m PathMutex
		holder := m.Reserve(write("a"))
		ctx, cancel := context.WithCancel(t.Context())
		unlock, err := m.Lock(grantingContext{ctx, func() { holder.Release(); cancel() }}, "a")
		require.ErrorIs(t, err, context.Canceled)
		require.Nil(t, unlock)
		require.Zero(t, m.table.top)
	}
}

func TestRLockSharesAndLockExcludes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m PathMutex
		first, err := m.RLock(t.Context(), "src")
		require.NoError(t, err)
		second, err := m.RLock(t.Context(), "src")
		require.NoError(t, err)
		first()
		first()
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		_, err = m.Lock(ctx, "src/a")
		require.ErrorIs(t, err, context.DeadlineExceeded)
		second()
		require.Zero(t, m.table.top)
	})
}

func TestReleasedReservationIsNeverGranted(t *testing.T) {
	var m PathMutex
	holder := m.Reserve(read("a"))
	waiter := m.Reserve(write("a"), write("a"), write("a/b"))
	require.False(t, granted(waiter))
	waiter.Release()
	holder.Release()
	assert.False(t, granted(waiter))
	assert.True(t, granted(holder))
}

func TestParallelBubblesShareOneMutexOnDisjointPaths(t *testing.T) {
	var m PathMutex
	for i := range 8 {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) {
				began := time.Now()
				var wg sync.WaitGroup
				for range 200 {
					wg.Go(func() {
						if unlock, err := m.Lock(t.Context(), fmt.Sprintf("/ws/%d/a", i)); assert.NoError(t, err) {
							time.Sleep(time.Second)
							unlock()
						}
					})
				}
				wg.Wait()
				assert.Equal(t, 200*time.Second, time.Since(began))
			})
		})
	}
}

func TestReleasedPathsAreCollectedWhileAnotherIsHeld(t *testing.T) {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	var m PathMutex
	defer m.Reserve(write("/ws/held")).Release()
	before := heap()
	burst := make([]*Reservation, 50_000)
	for i := range burst {
		burst[i] = m.Reserve(write(fmt.Sprintf("/ws/%d/a", i)))
	}
	for _, r := range burst {
		r.Release()
	}
	assert.Less(t, heap()-before, int64(100<<10))
}
