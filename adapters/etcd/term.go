package etcd

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
)

// A term is the life of one etcd lease.
//
// The client's own KeepAlive counts from when a reply arrives, and looks once a
// second, so it reports a loss only after others may have the locks. A term
// counts from when the renewal was sent, and keeps a margin.
type term struct {
	lease     clientv3.LeaseID
	safeUntil time.Time     // etcd keeps the lease for a third of the TTL beyond this
	renewed   chan struct{} // closed and replaced when safeUntil moves on
}

func (l *Locker) keepAlive() {
	for wait := l.ttl / 6; ; {
		select {
		case <-l.ctx.Done():
			return
		case <-l.renewNow:
		case <-time.After(wait):
		}
		wait = l.ttl / 6
		if l.note("renewing the lease", l.attempt(l.ctx, l.renew)) != nil {
			wait = retryPause
		}
	}
}

// renew extends the etcd lease, or takes a new one if there is none.
func (l *Locker) renew(ctx context.Context) error {
	l.mu.Lock()
	id := l.term.lease
	l.mu.Unlock()
	if id != clientv3.NoLease {
		sent := time.Now()
		reply, err := l.client.KeepAliveOnce(ctx, id)
		if err == nil {
			l.confirm(id, sent, reply.TTL)
		}
		if !errors.Is(err, rpctypes.ErrLeaseNotFound) {
			return err
		}
		l.endTerm()
		// A cluster restored from a backup may never reach the watch's revision.
		signal(l.listNow)
	}
	sent := time.Now()
	reply, err := l.client.Grant(ctx, int64(l.ttl/time.Second))
	if err == nil {
		l.confirm(reply.ID, sent, reply.TTL)
	}
	return err
}

func (l *Locker) confirm(id clientv3.LeaseID, sent time.Time, seconds int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	close(l.term.renewed)
	l.term = term{id, sent.Add(time.Duration(seconds) * time.Second / 3 * 2), make(chan struct{})}
}

// endTerm loses every request, and returns the etcd lease that they had.
func (l *Locker) endTerm() clientv3.LeaseID {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, r := range l.own {
		r.lose()
	}
	id := l.term.lease
	l.term = term{renewed: l.term.renewed}
	return id
}

// guard tells the holders when the etcd lease is no longer certain, or will no
// longer be renewed. Waiters keep their place, in case it is alive after all.
func (l *Locker) guard() {
	for {
		l.mu.Lock()
		left, renewed, closed := time.Until(l.term.safeUntil), l.term.renewed, l.ctx.Err() != nil
		var runsOut <-chan time.Time
		if left > 0 && !closed {
			runsOut = time.After(left)
		} else {
			l.loseHeld()
		}
		l.mu.Unlock()
		if closed {
			return
		}
		select {
		case <-renewed:
		case <-runsOut:
		case <-l.ctx.Done():
		}
	}
}

func (l *Locker) loseHeld() {
	for _, r := range l.own {
		if r.held {
			r.lose()
		}
	}
}

// note keeps the outcome of background work for the errors of Acquire, and returns it.
func (l *Locker) note(doing string, err error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.trouble = nil
	if err != nil && l.ctx.Err() == nil {
		l.trouble = fmt.Errorf("%s failed: %w", doing, err)
	}
	return err
}
