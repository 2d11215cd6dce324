package etcd_test

import (
	"context"
	"encoding/json"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/toolbatch/toolbatch/adapters/etcd"
	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/pathlock"
)

const shortTTL = 3 * time.Second

func TestRestartKeepsHoldersAndTheOrderOfWaiters(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	client := s.link().client
	a, b, c := open(t, client, time.Minute), open(t, s.link().client, time.Minute), open(t, s.link().client, time.Minute)
	held, releasedMeanwhile := hold(t, a, "/ws/a"), hold(t, a, "/ws/b")
	first := queue(b, "/ws/a")
	awaitKeys(t, client, 3)
	second := queue(c, "/ws/a")
	awaitKeys(t, client, 4)

	s.stop()
	releasedMeanwhile.Release()
	askedMeanwhile := queue(c, "/ws/b")
	s.start()

	require.NoError(t, <-askedMeanwhile)
	assert.False(t, isLost(held))
	assert.Empty(t, first)
	held.Release()
	require.NoError(t, <-first)
	assert.Empty(t, second)
	require.NoError(t, b.Close())
	require.NoError(t, <-second)
}

func TestLongOutageLosesTheLeaseButKeepsItsKeyUntilRelease(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	l := open(t, s.link().client, shortTTL)
	held := hold(t, l, "/ws/a")
	s.stop()
	awaitLost(t, held)
	_, err := try(l, "/ws/b", 10*time.Millisecond)
	require.ErrorContains(t, err, " failed: ", "it names the renewal or the listing")
	s.start()

	hold(t, l, "/ws/b")
	requireTaken(t, l, "/ws/a")
	held.Release()
	hold(t, l, "/ws/a")
}

func TestLockerRecoversFromAClusterThatLostItsData(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	l := open(t, s.link().client, time.Minute)
	for range 10 {
		hold(t, l, "/ws/a").Release()
	}
	held := hold(t, l, "/ws/a")
	s.stop()
	s.dir = t.TempDir()
	s.start()
	hold(t, l, "/ws/a")
	assert.True(t, isLost(held))
}

func TestCutOffHolderIsToldBeforeAnotherGetsItsPath(t *testing.T) {
	t.Parallel()
	for name, sever := range map[string]func(*link){
		"refused": (*link).cut,
		"silent":  func(k *link) { k.silent.Store(true) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newServer(t)
			k, client := s.link(), s.link().client
			cutOff, other := open(t, k.client, shortTTL), open(t, client, 0)
			held := hold(t, cutOff, "/ws/a")
			waiter := queue(cutOff, "/ws/a")
			awaitKeys(t, client, 2)

			sever(k)
			next := hold(t, other, "/ws/a")
			assert.True(t, isLost(held))

			k.mend()
			held.Release()
			awaitKeys(t, client, 2) // the waiter is in line again
			assert.Empty(t, waiter)
			next.Release()
			require.NoError(t, <-waiter)
		})
	}
}

func TestLeaseOutlivesItsTTL(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	held := hold(t, open(t, s.link().client, shortTTL), "/ws/a")
	_, err := try(open(t, s.link().client, 0), "/ws/a", shortTTL+time.Second)
	require.ErrorIs(t, err, context.DeadlineExceeded)
	assert.False(t, isLost(held))
}

func TestChangesMissedToCompactionAreCaughtUp(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	k, client := s.link(), s.link().client
	behind, other := open(t, k.client, time.Minute), open(t, client, time.Minute)
	mine, theirs := hold(t, behind, "/ws/mine"), hold(t, other, "/ws/a")
	waiter := queue(behind, "/ws/a")
	awaitKeys(t, client, 3)

	k.cut()
	theirs.Release()
	hold(t, other, "/ws/b")
	awaitKeys(t, client, 3)
	reply, err := client.Put(t.Context(), "elsewhere", "")
	require.NoError(t, err)
	_, err = client.Compact(t.Context(), reply.Header.Revision)
	require.NoError(t, err)
	k.mend()

	require.NoError(t, <-waiter)
	requireTaken(t, behind, "/ws/b")
	assert.False(t, isLost(mine))
}

// lateKV gives up on each Put as a cancelled call does, and hands it to the test.
type lateKV struct {
	clientv3.KV
	puts chan clientv3.Op
}

func (kv lateKV) Do(ctx context.Context, op clientv3.Op) (clientv3.OpResponse, error) {
	if !op.IsPut() {
		return kv.KV.Do(ctx, op)
	}
	kv.puts <- op
	<-ctx.Done()
	return clientv3.OpResponse{}, ctx.Err()
}

func TestKeyThatLandsAfterItsRequestGaveUpIsRemoved(t *testing.T) {
	t.Parallel()
	client := newServer(t).link().client
	late := lateKV{client.KV, make(chan clientv3.Op, 1)}
	client.KV = late
	requireTaken(t, open(t, client, time.Hour), "/ws/a")
	_, err := late.KV.Do(t.Context(), <-late.puts)
	require.NoError(t, err)
	awaitKeys(t, client, 0)
}

func TestRevokedLeaseNeverGrantsItsWaiter(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	client := s.link().client
	l := open(t, client, time.Minute)
	held := hold(t, l, "/ws/a")
	leases, err := client.Leases(t.Context())
	require.NoError(t, err)
	waiter := queue(l, "/ws/a")
	awaitKeys(t, client, 2)
	other := open(t, s.link().client, time.Minute)
	next := queue(other, "/ws/a")
	awaitKeys(t, client, 3)

	_, err = client.Revoke(t.Context(), leases.Leases[0].ID)
	require.NoError(t, err)
	require.NoError(t, <-next)
	awaitLost(t, held)
	awaitKeys(t, client, 2)
	assert.Empty(t, waiter)
	require.NoError(t, other.Close())
	require.NoError(t, <-waiter)
}

func TestLostLeaseCancelsTheRunningCallAndItsResultSaysSo(t *testing.T) {
	t.Parallel()
	s, root := newServer(t), t.TempDir()
	k := s.link()
	locker := openAt(t, k.client, "ws", root, &etcd.Options{TTL: shortTTL})
	otherMount := open(t, s.link().client, 0)
	running := make(chan struct{})
	var cause error
	executor, err := batch.New(func(ctx context.Context, call batch.Call) (batch.Output, error) {
		if call.ID == "later" {
			return batch.Output{Text: "ran"}, nil
		}
		close(running)
		<-ctx.Done()
		cause = context.Cause(ctx)
		k.mend()
		return batch.Output{}, ctx.Err()
	}, &batch.Options{Root: root, Locker: locker})
	require.NoError(t, err)

	done := make(chan []batch.Result, 1)
	go func() {
		done <- executor.Run(t.Context(), []batch.Call{
			{ID: "cut", Name: "Edit", Args: json.RawMessage(`{"file_path":"A.txt"}`)},
			{ID: "later", Name: "Read", Args: json.RawMessage(`{"file_path":"A.txt"}`)},
		})
	}()
	<-running
	requireTaken(t, otherMount, "/ws/A.txt")
	k.cut()
	results := <-done
	assert.ErrorIs(t, cause, pathlock.ErrLost)
	assert.ErrorIs(t, results[0].Err, pathlock.ErrLost)
	assert.NoError(t, results[1].Err)
}

// stalledWatcher's first watch never answers, like one on a member that has silently gone.
type stalledWatcher struct {
	clientv3.Watcher
	used atomic.Bool
}

func (w *stalledWatcher) Watch(ctx context.Context, key string, opts ...clientv3.OpOption) clientv3.WatchChan {
	if w.used.Swap(true) {
		return w.Watcher.Watch(ctx, key, opts...)
	}
	return w.Watcher.Watch(ctx, "nothing")
}

func TestStalledWatchBlocksNobodyForGood(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	stalled := func(ttl time.Duration) *etcd.Locker {
		client := s.link().client
		client.Watcher = &stalledWatcher{Watcher: client.Watcher}
		return open(t, client, ttl)
	}
	client := s.link().client
	ctx, giveUp := context.WithCancel(t.Context())
	l, result := stalled(time.Hour), make(chan error)
	go func() {
		_, err := l.Acquire(ctx, pathlock.Claim{Path: "/ws/a", Write: true})
		result <- err
	}()
	awaitKeys(t, client, 1)
	giveUp()
	require.ErrorIs(t, <-result, context.Canceled)
	t.Run("a request that gave up leaves no key", func(t *testing.T) { awaitKeys(t, client, 0) })
	t.Run("a free path is granted", func(t *testing.T) { hold(t, stalled(shortTTL), "/ws/b") })
}
