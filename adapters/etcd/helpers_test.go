package etcd_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/toolbatch/toolbatch/adapters/etcd"
	"github.com/toolbatch/toolbatch/pathlock"
)

const patience = 20 * time.Second

// open returns a Locker on the workspace "ws", mounted at /ws.
func open(t testing.TB, client *clientv3.Client, ttl time.Duration) *etcd.Locker {
	return openAt(t, client, "ws", "/ws", &etcd.Options{TTL: ttl, RemoteRoot: true})
}

func openAt(t testing.TB, client *clientv3.Client, workspace, root string, opts *etcd.Options) *etcd.Locker {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	l, err := etcd.Open(ctx, client, workspace, root, opts)
	require.NoError(t, err)
	t.Cleanup(func() { l.Close() })
	return l
}

func try(l *etcd.Locker, path string, wait time.Duration) (pathlock.Lease, error) {
	ctx, cancel := context.WithTimeout(context.Background(), wait)
	defer cancel()
	return l.Acquire(ctx, pathlock.Claim{Path: path, Write: true})
}

func hold(t testing.TB, l *etcd.Locker, path string) pathlock.Lease {
	t.Helper()
	held, err := try(l, path, patience)
	require.NoError(t, err)
	return held
}

func requireTaken(t *testing.T, l *etcd.Locker, path string) {
	t.Helper()
	_, err := try(l, path, 200*time.Millisecond)
	require.ErrorIs(t, err, context.DeadlineExceeded, path)
}

func countKeys(t *testing.T, client *clientv3.Client) int64 {
	reply, err := client.Get(t.Context(), "toolbatch/locks/", clientv3.WithPrefix(), clientv3.WithCountOnly())
	require.NoError(t, err)
	return reply.Count
}

func awaitKeys(t *testing.T, client *clientv3.Client, want int64) {
	t.Helper()
	for limit := time.Now().Add(patience); countKeys(t, client) != want; time.Sleep(5 * time.Millisecond) {
		require.True(t, time.Now().Before(limit), "etcd never had %d keys", want)
	}
}

func isLost(held pathlock.Lease) bool {
	select {
	case <-held.Lost():
		return true
	default:
		return false
	}
}

func awaitLost(t *testing.T, held pathlock.Lease) {
	t.Helper()
	require.Eventually(t, func() bool { return isLost(held) }, patience, time.Millisecond, "the lease was not reported lost")
}

// queue starts a request whose result arrives later.
func queue(l *etcd.Locker, path string) <-chan error {
	result := make(chan error, 1)
	go func() {
		_, err := try(l, path, patience)
		result <- err
	}()
	return result
}
