package batch

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/toolbatch/toolbatch/pathlock"
)

// A hold is the locks of a running call. Calls nested under it exclude each other
// through its own mutex, and keep it alive if they outlast the call. A nil hold
// is no locks.
type hold struct {
	claims []pathlock.Claim
	lease  pathlock.Lease
	outer  *hold
	users  atomic.Int32
	inner  atomic.Pointer[nest]
}

// A nest is what a hold needs once a call is nested under it.
type nest struct {
	mutex  pathlock.PathMutex
	writes map[string]bool // the mode of each held path, without a final slash
}

func (h *hold) nest() *nest {
	if h.inner.Load() == nil {
		n := &nest{writes: make(map[string]bool, len(h.claims))}
		for _, claim := range h.claims {
			path := strings.TrimSuffix(claim.Path, "/")
			n.writes[path] = n.writes[path] || claim.Write
		}
		h.inner.CompareAndSwap(nil, n)
	}
	return h.inner.Load()
}

func (n *nest) covers(claim pathlock.Claim) bool {
	for path := claim.Path; ; path = parentName(path) {
		if write, held := n.writes[path]; held && (write || !claim.Write) {
			return true
		}
		if path == "" {
			return false
		}
	}
}

// lock waits for the call's locks.
func (r *record) lock() (*hold, error) {
	e := r.batch.exec
	if !r.Kind.declared() || len(r.targets) == 0 {
		return nil, nil
	}
	claims := e.claims(&r.footprint)
	h := &hold{claims: claims, outer: r.batch.hold.retain()}
	locker := e.opts.Locker
	if h.outer != nil {
		locker = &h.outer.nest().mutex
	}
	var err error
	if h.lease, err = r.acquire(locker, claims); err != nil {
		h.outer.release()
		return nil, err
	}
	h.users.Store(1)
	return h, nil
}

func (r *record) acquire(locker pathlock.Locker, claims []pathlock.Claim) (pathlock.Lease, error) {
	// The usual case needs no timer.
	if mutex, ok := locker.(*pathlock.PathMutex); ok {
		if lease, ok := mutex.TryAcquire(claims...); ok {
			return lease, nil
		}
	}
	timeout := r.batch.exec.opts.LockTimeout
	ctx := r.beginWait(Wait{Cause: CauseLock, Path: r.targets[0].Name})
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, ErrLockTimeout)
	defer cancel()
	lease, err := locker.Acquire(ctx, claims...)
	switch {
	case err == nil:
		return lease, nil
	case errors.Is(context.Cause(ctx), ErrLockTimeout):
		return nil, fmt.Errorf("not run: %w on %s after %v; another call is still using it", ErrLockTimeout, r.describe(), timeout)
	}
	return nil, fmt.Errorf("not run: could not lock %s: %w", r.describe(), err)
}

// describe names a footprint's paths in an error.
func (f *footprint) describe() string {
	const most = 5
	paths := f.Paths()
	switch {
	case len(paths) == 1:
		return fmt.Sprintf("%q", paths[0])
	case len(paths) > most:
		return fmt.Sprintf("%q and %d more", paths[:most], len(paths)-most)
	}
	return fmt.Sprintf("%q", paths)
}

// retain returns the innermost of h and the holds around it that is still held,
// and keeps it so until release.
func (h *hold) retain() *hold {
	for ; h != nil; h = h.outer {
		for users := h.users.Load(); users > 0; users = h.users.Load() {
			if h.users.CompareAndSwap(users, users+1) {
				return h
			}
		}
	}
	return nil
}

func (h *hold) release() {
	for ; h != nil && h.users.Add(-1) == 0; h = h.outer {
		h.lease.Release()
	}
}

// lost is that of the outermost lease, the only one that can be lost.
func (h *hold) lost() <-chan struct{} {
	if h == nil {
		return nil
	}
	for h.outer != nil {
		h = h.outer
	}
	return h.lease.Lost()
}

// permits returns an error if a call nested under h could deadlock, or declares more than h covers.
func (h *hold) permits(e *Executor, f *footprint) error {
	if h = h.retain(); h == nil {
		return nil
	}
	defer h.release()
	if f.Kind.manages() {
		return errors.New("a call that holds locks cannot start or wait for a delegate, which may need them")
	}
	for _, claim := range e.claims(f) {
		if !h.nest().covers(claim) {
			return fmt.Errorf("a nested call may use only the locks of the call around it, which do not cover a %s of %s",
				f.Kind, f.describe())
		}
	}
	return nil
}
