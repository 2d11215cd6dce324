package etcd

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"sync"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"golang.org/x/sync/semaphore"

	"github.com/toolbatch/toolbatch/pathlock"
)

// Options configure a Locker. Nil and the zero value are the defaults.
type Options struct {
	// TTL is how long the locks of a dead or cut-off Locker outlast it. An outage
	// of under half of it, counting the client's time to reconnect, loses no lock.
	// It is rounded up to whole seconds, and etcd may raise it to its own minimum.
	// The default is 15 s.
	TTL time.Duration
	// Prefix starts every key. The default is "toolbatch/locks/".
	Prefix string
	// RemoteRoot takes root as given, without looking at the local disk, so it
	// must be absolute. Set it when the executor has a Resolver of the host's.
	RemoteRoot bool
}

// A Locker shares path locks with every other Locker on the same workspace. It
// is safe for concurrent use, and one is enough for a process and workspace.
// Make it with [Open]. It cannot be used inside a [testing/synctest] bubble.
type Locker struct {
	client    *clientv3.Client
	mount     mount
	prefix    string // of the workspace's keys
	ownPrefix string // of this Locker's keys
	ttl       time.Duration

	ctx      context.Context // ends when the Locker or its client is closed
	stop     context.CancelFunc
	tasks    sync.WaitGroup
	writes   *semaphore.Weighted
	renewNow chan struct{}
	listNow  chan struct{}

	mu      sync.Mutex
	line    pathlock.PathMutex
	keys    map[string]entry    // the workspace's requests, as far as the watch has come
	own     map[string]*request // this Locker's, until they are released
	lastKey uint64
	term    term
	trouble error // why the latest renewal or listing failed
}

// Open returns a Locker for the named workspace, which this machine has at root.
// Lockers with the same workspace name exclude each other, wherever each has it
// mounted. root is resolved as the executor's Root is, and must exist.
//
// Open waits for etcd until ctx ends; after that, ctx has no effect. Call Close
// before closing client, or what was held last may stay locked for the TTL.
func Open(ctx context.Context, client *clientv3.Client, workspace, root string, opts *Options) (*Locker, error) {
	o := *cmp.Or(opts, new(Options))
	switch {
	case client == nil:
		return nil, errors.New("etcd: the client is nil")
	case workspace == "":
		return nil, errors.New("etcd: the workspace has no name")
	case o.TTL < 0:
		return nil, fmt.Errorf("etcd: the TTL is negative (%v)", o.TTL)
	}
	mount, err := newMount(root, o.RemoteRoot)
	if err != nil {
		return nil, fmt.Errorf("etcd: workspace root: %w", err)
	}
	l := &Locker{
		client:   client,
		mount:    mount,
		prefix:   cmp.Or(o.Prefix, "toolbatch/locks/") + url.PathEscape(workspace) + "/",
		ttl:      (cmp.Or(o.TTL, 15*time.Second) + time.Second - 1).Truncate(time.Second),
		writes:   semaphore.NewWeighted(maxWrites),
		renewNow: make(chan struct{}, 1),
		listNow:  make(chan struct{}, 1),
		keys:     map[string]entry{},
		own:      map[string]*request{},
		term:     term{renewed: make(chan struct{})},
	}
	l.ownPrefix = l.prefix + rand.Text() + "/"
	revision, err := l.list(ctx)
	if err == nil {
		err = l.renew(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("etcd: %w", err)
	}
	l.ctx, l.stop = context.WithCancel(client.Ctx())
	l.tasks.Go(func() { l.follow(revision) })
	l.tasks.Go(l.keepAlive)
	l.tasks.Go(l.guard)
	return l, nil
}

// Close gives up all claims. Waiting requests fail, and held leases are lost. If
// etcd does not answer within a third of the TTL, Close returns an error, and the
// claims end with the TTL. Calls after the first do nothing.
func (l *Locker) Close() error {
	l.mu.Lock()
	l.stop()
	l.mu.Unlock()
	l.tasks.Wait()
	id := l.endTerm()
	if id == clientv3.NoLease {
		return nil
	}
	err := l.attempt(l.client.Ctx(), func(ctx context.Context) error {
		_, err := l.client.Revoke(ctx, id)
		return err
	})
	if err != nil && !errors.Is(err, rpctypes.ErrLeaseNotFound) {
		return fmt.Errorf("etcd: giving up the locks: %w", err)
	}
	return nil
}

// interrupted returns why a wait must end, or nil.
func (l *Locker) interrupted(ctx context.Context) error {
	if l.ctx.Err() != nil {
		return fs.ErrClosed
	}
	return ctx.Err()
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
