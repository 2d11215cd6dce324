package etcd

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/toolbatch/toolbatch/pathlock"
)

// A request is one key of this Locker's, and once granted, its [pathlock.Lease].
type request struct {
	locker *Locker
	key    string
	lease  clientv3.LeaseID
	placed chan *pathlock.Reservation // receives its place once the watch has seen the key
	lost   chan struct{}

	held, isLost bool // guarded by the Locker's mu
}

// Acquire implements [pathlock.Locker]. Paths are absolute and resolved, as the
// executor passes them, and are folded with preflight.Key. One at or below the
// root is the same claim on every machine, and one above the root covers the
// whole workspace. Any other is compared by its absolute name.
//
// While etcd is out of reach, Acquire waits. A waiting request whose etcd lease
// ends joins the line again, at the back. Acquire fails if etcd refuses the key,
// and with fs.ErrClosed once the Locker or its client is closed.
//
// The lease's Release does not wait for etcd.
func (l *Locker) Acquire(ctx context.Context, claims ...pathlock.Claim) (pathlock.Lease, error) {
	value, _ := json.Marshal(l.mount.shared(claims)) // claims always encode
	waitCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(l.ctx, cancel)()
	for {
		r, err := l.try(waitCtx, string(value))
		if ended := l.interrupted(ctx); ended != nil {
			err = l.explain(ended)
		}
		if err == nil {
			return r, nil
		}
		if r != nil {
			r.Release()
		}
		if !errors.Is(err, pathlock.ErrLost) {
			return nil, fmt.Errorf("etcd: %w", err)
		}
	}
}

// try takes one turn in line. It returns the request even when that failed.
func (l *Locker) try(ctx context.Context, value string) (*request, error) {
	var r *request
	err := l.whenConfirmed(ctx, func() {
		l.lastKey++
		r = &request{
			locker: l,
			key:    l.ownPrefix + strconv.FormatUint(l.lastKey, 10),
			lease:  l.term.lease,
			placed: make(chan *pathlock.Reservation, 1),
			lost:   make(chan struct{}),
		}
		l.own[r.key] = r
	})
	if err != nil {
		return nil, err
	}
	// Writing the key again keeps its creation revision, and so its place.
	err = l.write(ctx, clientv3.OpPut(r.key, value, clientv3.WithLease(r.lease)))
	if errors.Is(err, rpctypes.ErrLeaseNotFound) {
		signal(l.renewNow) // which finds the same, and loses r
	} else if err != nil {
		return r, err
	}
	// A watch on a member that has silently gone gives no error.
	stalled := time.NewTicker(l.ttl / 3)
	defer stalled.Stop()
	var granted <-chan struct{}
	for {
		select {
		case <-stalled.C:
			signal(l.listNow)
		case place := <-r.placed:
			stalled.Stop()
			granted = place.Granted()
		case <-granted:
			return r, r.hold(ctx)
		case <-r.lost:
			return r, pathlock.ErrLost
		case <-ctx.Done():
			return r, ctx.Err()
		}
	}
}

// hold turns a request whose turn has come into a lease.
func (r *request) hold(ctx context.Context) error {
	var lost bool
	err := r.locker.whenConfirmed(ctx, func() { r.held, lost = true, r.isLost })
	if lost {
		return pathlock.ErrLost
	}
	return err
}

// whenConfirmed waits until the etcd lease is known to be alive, and calls f with
// l.mu held. It reads the clock, since after a pause timers may not have run yet.
func (l *Locker) whenConfirmed(ctx context.Context, f func()) error {
	for ctx.Err() == nil {
		l.mu.Lock()
		if time.Now().Before(l.term.safeUntil) {
			f()
			l.mu.Unlock()
			return nil
		}
		renewed := l.term.renewed
		l.mu.Unlock()
		select {
		case <-renewed:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// explain adds what is wrong with etcd, if anything, to why a wait ended.
func (l *Locker) explain(err error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.trouble != nil {
		return fmt.Errorf("%w (%s)", err, l.trouble.Error())
	}
	return err
}

func (r *request) Lost() <-chan struct{} { return r.lost }

func (r *request) Release() {
	l := r.locker
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.own[r.key] != r {
		return
	}
	delete(l.own, r.key)
	// The key may still be on its way, and land after this. The watch then deletes it again.
	l.remove(r.key)
}

// lose tells the holder or waiter. The key stays until Release, so if the etcd
// lease turns out to be alive, the holder is safe while it winds down. The
// Locker's mu is held.
func (r *request) lose() {
	if !r.isLost {
		r.isLost = true
		close(r.lost)
	}
}
