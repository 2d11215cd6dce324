package filelock

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"

	"github.com/toolbatch/toolbatch/pathlock"
)

// A Locker shares path locks with every other Locker on the same folder. It is
// safe for concurrent use, and one is enough for a process. Make it with [Open].
type Locker struct {
	dir     string
	wake    chan struct{} // tells the poller that there is something to wait for
	stop    context.CancelFunc
	stopped chan struct{}

	mu      sync.Mutex // never held while waiting
	session *session   // nil until it is needed, and after it failed
	waiting int
	closed  bool
}

// Open returns a Locker whose files are in a private folder, which it creates in
// parent. That must be an existing folder on a local disk. If parent is "", it
// is /tmp, or the user's local application data on Windows.
//
// Open fails if the private folder is a link, or on Unix if it belongs to or is
// open to another user. Call Close to free the Locker's files and goroutine.
func Open(parent string) (*Locker, error) {
	dir, err := folderIn(parent)
	if err != nil {
		return nil, fmt.Errorf("filelock: %w", err)
	}
	s, err := newSession(dir)
	if err != nil {
		return nil, fmt.Errorf("filelock: %w", err)
	}
	ctx, stop := context.WithCancel(context.Background())
	l := &Locker{dir: dir, session: s, wake: make(chan struct{}, 1), stop: stop, stopped: make(chan struct{})}
	go l.poll(ctx)
	return l, nil
}

// Acquire implements [pathlock.Locker]. It also fails if the journal cannot be
// written, and with [fs.ErrClosed] after Close. A lease is lost only by Close, or
// if the private folder's files are removed or damaged.
func (l *Locker) Acquire(ctx context.Context, claims ...pathlock.Claim) (pathlock.Lease, error) {
	for {
		held, err := l.enqueue(ctx, claims)
		if err != nil {
			return nil, fmt.Errorf("filelock: %w", err)
		}
		l.await(ctx, held)
		select {
		case <-ctx.Done():
		case <-held.lost:
		default:
			return held, nil
		}
		held.Release()
	}
}

func (l *Locker) enqueue(ctx context.Context, claims []pathlock.Claim) (held *lease, err error) {
	err = retry(ctx, func() error {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.closed {
			return fs.ErrClosed
		}
		if l.session == nil {
			if l.session, err = newSession(l.dir); err != nil {
				return err
			}
		}
		s := l.session
		id, err := s.request(claims)
		if err != nil {
			l.recoverLocked(err)
			return err
		}
		if len(s.ended) > 0 {
			l.hurry()
		}
		held = &lease{locker: l, session: s, id: id, place: s.requests[id].place, lost: make(chan struct{})}
		s.leases[id] = held
		return nil
	})
	return held, err
}

// recoverLocked drops the session if err shows that it is beyond use. Otherwise
// it has the poller write what is left.
func (l *Locker) recoverLocked(err error) {
	if errors.Is(err, errStale) {
		l.session.close()
		l.session = nil
		return
	}
	l.hurry()
}

// Close gives up all claims. Waiting requests fail, and held leases are lost.
// Calls after the first do nothing. The error is always nil.
func (l *Locker) Close() error {
	l.stop()
	<-l.stopped
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	if l.session != nil {
		l.session.close()
		l.session = nil
	}
	return nil
}

type lease struct {
	locker  *Locker
	session *session
	id      requestID
	place   *pathlock.Reservation
	lost    chan struct{}
}

func (held *lease) Lost() <-chan struct{} { return held.lost }

func (held *lease) Release() {
	l, s := held.locker, held.session
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.session != s || s.leases[held.id] == nil {
		return
	}
	delete(s.leases, held.id)
	s.ended[held.id] = true
	// An end that lands behind a seal is written again at once, as the process
	// may be about to exit or stop. After a failure the poller takes over.
	for s.ended[held.id] {
		if err := s.sync(nil); err != nil {
			l.recoverLocked(err)
			return
		}
	}
}
