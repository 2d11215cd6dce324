package pathlock

import (
	"context"
	"sync"
)

// A PathMutex is a reader/writer lock for each name in a tree of paths, and the
// [Locker] for one process. See [Claim] for how names are read.
//
// The zero value is ready to use, and must not be copied after first use. A path
// that nobody holds or waits for takes no memory. Any goroutine may unlock.
//
// Locks are not reentrant. A holder that asks again, even to read, can end up
// behind a request that waits for that holder: ask for all paths in one
// [PathMutex.Acquire].
type PathMutex struct {
	mu    sync.Mutex
	table table
}

// Lock takes path and everything below it for exclusive use. It waits and fails
// as [PathMutex.Acquire] does. Calls of unlock after the first do nothing.
func (m *PathMutex) Lock(ctx context.Context, path string) (unlock func(), err error) {
	return unlocker(m.Acquire(ctx, Claim{Path: path, Write: true}))
}

// RLock is like [PathMutex.Lock], but shares the path with other readers.
func (m *PathMutex) RLock(ctx context.Context, path string) (unlock func(), err error) {
	return unlocker(m.Acquire(ctx, Claim{Path: path}))
}

func unlocker(l Lease, err error) (func(), error) {
	if err != nil {
		return nil, err
	}
	return l.Release, nil
}

// Acquire takes all the claims at once. It blocks until every earlier request
// that conflicts with them has been released or has given up. The claims may
// overlap each other. The lease is never lost.
//
// If ctx ends first, or has already ended, Acquire returns ctx.Err() and holds nothing.
func (m *PathMutex) Acquire(ctx context.Context, claims ...Claim) (Lease, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	r := m.Reserve(claims...)
	if !r.queued {
		return r, nil
	}
	select {
	case <-r.Granted():
	case <-ctx.Done():
	}
	// When both happened, the cancellation wins.
	if err := ctx.Err(); err != nil {
		r.Release()
		return nil, err
	}
	return r, nil
}

// TryAcquire takes all the claims if [PathMutex.Acquire] would not have to wait
// for them, so it never passes a conflicting waiter. Otherwise it returns nil
// and false, and changes nothing.
func (m *PathMutex) TryAcquire(claims ...Claim) (Lease, bool) {
	r := &Reservation{mutex: m}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.table.add(&r.request, claims)
	if r.request.blocked > 0 {
		m.table.remove(&r.request)
		return nil, false
	}
	return r, true
}

// Reserve takes a place in line for the claims and returns without waiting.
// The caller must release the reservation, granted or not.
//
// A [Locker] that spans processes needs only to agree on an order of requests.
// If each process reserves all of them in that order in a PathMutex of its own,
// and releases each as it ends, they all reach the same grants.
func (m *PathMutex) Reserve(claims ...Claim) *Reservation {
	r := &Reservation{mutex: m}
	m.mu.Lock()
	m.table.add(&r.request, claims)
	r.queued = r.request.blocked > 0
	m.mu.Unlock()
	return r
}

// A Reservation is a place in the line of a [PathMutex]. Once granted, it is a
// [Lease]. It is safe for concurrent use.
type Reservation struct {
	mutex   *PathMutex
	request request
	queued  bool // it was not granted on arrival
}

var grantedAlready = make(chan struct{})

func init() { close(grantedAlready) }

// Granted returns a channel that is closed once the claims are held. If the
// reservation is released before that, the channel is never closed.
func (r *Reservation) Granted() <-chan struct{} {
	r.mutex.mu.Lock()
	defer r.mutex.mu.Unlock()
	if r.request.blocked == 0 {
		return grantedAlready
	}
	if r.request.granted == nil {
		// A channel belongs to the synctest bubble that made it, so none is reused.
		r.request.granted = make(chan struct{})
	}
	return r.request.granted
}

// Release gives up the claims, or the place in line. Calls after the first do nothing.
func (r *Reservation) Release() {
	r.mutex.mu.Lock()
	r.mutex.table.remove(&r.request)
	r.mutex.mu.Unlock()
}

// Lost returns nil: a PathMutex never takes claims away.
func (*Reservation) Lost() <-chan struct{} { return nil }
