package batch

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/toolbatch/toolbatch/pathlock"
)

var errLostWhileRunning = fmt.Errorf("%w while the call ran, so others may have used its files meanwhile", pathlock.ErrLost)

// locks is what a call has of its paths or resources. It gives them up during Ask,
// so one call may have several holds, one after another.
type locks struct {
	mu       sync.Mutex // guards the rest
	hold     *hold      // the latest, which may have been released
	held     bool
	retired  bool
	lost     bool                    // a hold was lost before its release
	cancel   context.CancelCauseFunc // ends the running call if that happens
	released chan struct{}           // ends the goroutine that watches for it
}

// lock waits for the locks of a read or a write.
func (x *execution) lock() error {
	if !x.Kind.bounded() || x.hasBriefLock() || len(x.targets)+len(x.Resources) == 0 {
		return nil
	}
	timeout := x.batch.exec.opts.LockTimeout
	h, err := x.takeHold(x.batch.exec.roots.claims(&x.footprint), timeout, true)
	switch {
	case errors.Is(err, ErrLockTimeout):
		return fmt.Errorf("not run: %w on %s after %v; another call is still using it", err, x.describe(), timeout)
	case err != nil:
		return fmt.Errorf("not run: could not lock %s: %w", x.describe(), err)
	}
	x.locks.keep(h)
	return nil
}

// takeHold waits at most timeout for claims. Under a call that holds locks, it asks
// that call's own mutex, and not the executor's Locker.
func (x *execution) takeHold(claims []pathlock.Claim, timeout time.Duration, announce bool) (*hold, error) {
	h := &hold{claims: claims, outer: x.batch.hold().retain()}
	h.users.Store(1)
	locker := x.batch.exec.opts.Locker
	if h.outer != nil {
		locker = &h.outer.inside().mutex
	}
	if mutex, ok := locker.(*pathlock.PathMutex); ok {
		// A lock that is free needs no event and no timer.
		if lease, ok := mutex.TryAcquire(claims...); ok {
			h.lease = lease
			return h, nil
		}
	}
	if announce {
		x.announce(EventWaiting, Wait{Cause: CauseLock, Path: append(x.names(), x.batch.exec.opts.Root)[0]})
	}
	ctx, cancel := context.WithTimeoutCause(x.waitContext(), timeout, ErrLockTimeout)
	defer cancel()
	lease, err := locker.Acquire(ctx, claims...)
	if err == nil {
		h.lease = lease
		return h, nil
	}
	h.outer.release()
	if errors.Is(context.Cause(ctx), ErrLockTimeout) {
		return nil, ErrLockTimeout
	}
	return nil, err
}

func (l *locks) keep(h *hold) {
	l.mu.Lock()
	// An Ask on a goroutine of the tool's can get its locks back after the tool has returned.
	retired := l.retired
	if !retired {
		l.hold, l.held = h, true
		l.watchLocked()
	}
	l.mu.Unlock()
	if retired {
		h.release()
	}
}

func (l *locks) latest() *hold {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.hold
}

func (l *locks) canBeLost() bool { return l.latest().lost() != nil }

func (l *locks) wereLost() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.lostLocked()
}

func (l *locks) lostLocked() bool {
	if !l.held {
		return l.lost
	}
	select {
	case <-l.hold.lost():
		return true
	default:
		return l.lost
	}
}

// watch calls cancel if this hold or a later one is lost.
func (l *locks) watch(cancel context.CancelCauseFunc) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cancel = cancel
	l.watchLocked()
}

func (l *locks) watchLocked() {
	lost, cancel := l.hold.lost(), l.cancel
	if lost == nil || cancel == nil {
		return
	}
	released := make(chan struct{})
	l.released = released
	go func() {
		select {
		case <-lost:
			cancel(pathlock.ErrLost)
		case <-released:
		}
	}()
}

func (l *locks) release() {
	l.mu.Lock()
	h, held := l.hold, l.held
	l.lost, l.held = l.lostLocked(), false
	if l.released != nil {
		close(l.released)
		l.released = nil
	}
	l.mu.Unlock()
	if held {
		h.release()
	}
}

// retire releases the locks for good.
func (l *locks) retire() {
	l.mu.Lock()
	l.retired = true
	l.mu.Unlock()
	l.release()
}
