package etcd

import (
	"context"
	"encoding/json"
	"strings"

	"go.etcd.io/etcd/api/v3/mvccpb"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/toolbatch/toolbatch/pathlock"
)

// An entry is anybody's request, in this Locker's copy of the line.
type entry struct {
	created int64
	place   *pathlock.Reservation
}

// follow keeps the line up to date from revision on, until the Locker closes.
func (l *Locker) follow(revision int64) {
	relist := func(ctx context.Context) (err error) {
		revision, err = l.list(ctx)
		return err
	}
	for {
		l.watch(revision)
		for again := true; again; again = l.note("listing the locks", l.attempt(l.ctx, relist)) != nil {
			if !pause(l.ctx) {
				return
			}
		}
	}
}

// watch applies the changes after revision until it cannot go on: the history
// was compacted, say, or the member has lost its leader.
func (l *Locker) watch(revision int64) {
	ctx, cancel := context.WithCancel(clientv3.WithRequireLeader(l.ctx))
	defer cancel()
	changes := l.client.Watch(ctx, l.prefix, clientv3.WithPrefix(), clientv3.WithRev(revision+1))
	for {
		select {
		case <-l.listNow:
			return
		case reply, ok := <-changes:
			if !ok || reply.Err() != nil {
				return
			}
			l.apply(reply.Events)
		}
	}
}

// apply holds l.mu throughout. When a lease ends, all its keys go in one reply,
// and a waiter must not take the deletion of the key before its own for a grant.
func (l *Locker) apply(events []*clientv3.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, event := range events {
		if event.Type == clientv3.EventTypePut {
			l.arrive(event.Kv)
		} else {
			l.leave(string(event.Kv.Key))
		}
	}
}

// list brings the line up to date with the keys that exist, and returns their revision.
func (l *Locker) list(ctx context.Context) (int64, error) {
	reply, err := l.client.Get(ctx, l.prefix, clientv3.WithPrefix(),
		clientv3.WithSort(clientv3.SortByCreateRevision, clientv3.SortAscend))
	if err != nil {
		return 0, err
	}
	created := make(map[string]int64, len(reply.Kvs))
	for _, kv := range reply.Kvs {
		created[string(kv.Key)] = kv.CreateRevision
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for key, e := range l.keys {
		if created[key] != e.created {
			l.leave(key)
		}
	}
	for _, kv := range reply.Kvs {
		l.arrive(kv)
	}
	return reply.Header.Revision, nil
}

func (l *Locker) arrive(kv *mvccpb.KeyValue) {
	key := string(kv.Key)
	if _, known := l.keys[key]; known {
		return
	}
	var claims []pathlock.Claim
	if json.Unmarshal(kv.Value, &claims) != nil {
		// What cannot be read may be a claim on anything.
		claims = []pathlock.Claim{{Path: "/", Write: true}}
	}
	place := l.line.Reserve(claims...)
	l.keys[key] = entry{kv.CreateRevision, place}
	switch r := l.own[key]; {
	case r == nil && strings.HasPrefix(key, l.ownPrefix):
		l.remove(key) // its request gave up while it was on its way
	case r != nil && !r.isLost:
		r.placed <- place
	}
}

func (l *Locker) leave(key string) {
	if r := l.own[key]; r != nil {
		r.lose()
	}
	if e, known := l.keys[key]; known {
		delete(l.keys, key)
		e.place.Release()
	}
}
