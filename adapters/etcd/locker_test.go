package etcd_test

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/toolbatch/toolbatch/adapters/etcd"
	"github.com/toolbatch/toolbatch/pathlock"
	"github.com/toolbatch/toolbatch/pathlock/locktest"
	"github.com/toolbatch/toolbatch/preflight"
)

func TestConforms(t *testing.T) {
	t.Parallel()
	for name, root := range map[string]string{"inside": "/locktest", "outside": "/elsewhere", "astride": "/locktest/dir", "top": "/"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, opts := newServer(t), &etcd.Options{RemoteRoot: true}
			a, b := connect(t, s.address()), connect(t, s.address())
			require.NoError(t, locktest.TestLocker(openAt(t, a, "ws", root, opts), openAt(t, b, "ws", root, opts)))
			awaitKeys(t, a, 0)
		})
	}
}

func TestProcessesLoseNoEditWhileAHolderIsKilled(t *testing.T) {
	t.Parallel()
	locktest.TestProcesses(t, 2*shortTTL,
		func() string { return newServer(t).address() },
		func(address string) pathlock.Locker { return open(t, connect(t, address), shortTTL) })
}

func TestOneFileIsOneLockOnEveryMount(t *testing.T) {
	client := newServer(t).link().client
	first, second := filepath.Join(t.TempDir(), "Mount É"), t.TempDir()
	require.NoError(t, os.Mkdir(first, 0o700))
	link := filepath.Join(t.TempDir(), "link")
	require.NoError(t, os.Symlink(second, link))
	a, b := openAt(t, client, "repo", first, nil), openAt(t, client, "repo", link, nil)
	key := func(root, name string) string {
		resolved, err := preflight.ResolveRoot(filepath.Join(root, name))
		require.NoError(t, err)
		return preflight.Key(resolved)
	}

	hold(t, a, key(first, "src/Main.go"))
	requireTaken(t, b, key(second, "src/main.go"))
	requireTaken(t, b, key(second, "."))
	requireTaken(t, b, key(second, ".."))
	hold(t, b, key(second, "src/other.go"))
	hold(t, a, key(first+"2", "src/other.go"))

	hold(t, a, "/opt/notes")
	requireTaken(t, b, "/opt/notes")
	hold(t, b, key(second, "opt/notes"))

	for _, other := range []string{"rep", "repo/x", "repo2"} {
		hold(t, openAt(t, client, other, first, nil), key(first, "."))
	}
	hold(t, openAt(t, client, "repo", first, &etcd.Options{Prefix: "other/"}), key(first, "."))
	hold(t, b, key(second, "free"))
}

func TestOpenNamesWhatIsWrong(t *testing.T) {
	s := newServer(t)
	k := s.link()
	fails := func(want string, client *clientv3.Client, workspace, root string, opts *etcd.Options) {
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		defer cancel()
		_, err := etcd.Open(ctx, client, workspace, root, opts)
		assert.ErrorContains(t, err, want)
	}
	fails("client is nil", nil, "ws", ".", nil)
	fails("no name", k.client, "", ".", nil)
	fails("negative", k.client, "ws", ".", &etcd.Options{TTL: -1})
	fails("workspace root", k.client, "ws", "missing", nil)
	fails("not a folder", k.client, "ws", "go.mod", nil)
	fails("absolute", k.client, "ws", "repo", &etcd.Options{RemoteRoot: true})
	k.cut()
	fails("deadline exceeded", k.client, "ws", ".", nil)
}

func TestRefusalIsReturnedAndNotRetried(t *testing.T) {
	l := open(t, newServer(t).link().client, 0)
	_, err := try(l, "/ws/"+strings.Repeat("a", 1600<<10), patience)
	require.ErrorIs(t, err, rpctypes.ErrRequestTooLarge)
	hold(t, l, "/ws")
}

func TestClosingFailsWaitersAndLosesLeases(t *testing.T) {
	for _, what := range []string{"locker", "client"} {
		t.Run(what, func(t *testing.T) {
			s := newServer(t)
			client := s.link().client
			l := open(t, client, time.Hour)
			released, held := hold(t, l, "/ws/b"), hold(t, l, "/ws/a")
			released.Release()
			awaitKeys(t, client, 1)
			waiter := queue(l, "/ws/a")
			awaitKeys(t, client, 2)
			if what == "locker" {
				require.NoError(t, l.Close())
				require.NoError(t, l.Close())
				assert.Zero(t, countKeys(t, client))
			} else {
				client.Close()
			}
			require.ErrorIs(t, <-waiter, fs.ErrClosed)
			awaitLost(t, held)
			held.Release()
			assert.False(t, isLost(released))
		})
	}
}

func TestUnreadableKeyExcludesEverything(t *testing.T) {
	client := newServer(t).link().client
	l := open(t, client, 0)
	_, err := client.Put(t.Context(), "toolbatch/locks/ws/stranger", "?")
	require.NoError(t, err)
	requireTaken(t, l, "/ws/a")
	_, err = client.Delete(t.Context(), "toolbatch/locks/ws/stranger")
	require.NoError(t, err)
	hold(t, l, "/ws/a")
}
