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
	l := &lease{mutex: m}
	m.mu.Lock()
	m.table.add(&l.request, claims)
	if l.blocked == 0 {
		m.mu.Unlock()
		return l, nil
	}
	// A channel belongs to the synctest bubble that made it, so none is reused.
	granted := make(chan struct{})
	l.granted = granted
	m.mu.Unlock()

	select {
	case <-granted:
	case <-ctx.Done():
	}
	// When both happened, the cancellation wins.
	if err := ctx.Err(); err != nil {
		l.Release()
		return nil, err
	}
	return l, nil
}

// TryAcquire takes all the claims if [PathMutex.Acquire] would not have to wait
// for them, so it never passes a conflicting waiter. Otherwise it returns nil
// and false, and changes nothing.
func (m *PathMutex) TryAcquire(claims ...Claim) (Lease, bool) {
	l := &lease{mutex: m}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.table.add(&l.request, claims)
	if l.blocked > 0 {
		m.table.remove(&l.request)
		return nil, false
	}
	return l, true
}

type lease struct {
	mutex *PathMutex
	request
}

func (l *lease) Release() {
	l.mutex.mu.Lock()
	l.mutex.table.remove(&l.request)
	l.mutex.mu.Unlock()
}

func (*lease) Lost() <-chan struct{} { return nil }
