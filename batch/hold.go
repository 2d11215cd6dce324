package batch

import (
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
	// These do not change once it is held.
	claims []pathlock.Claim
	lease  pathlock.Lease
	outer  *hold // whose mutex the lease is from; nil if it is the Locker's

	users atomic.Int32 // the call and those nested under it; the last to go releases the lease
	inner atomic.Pointer[interior]
}

// An interior is what a hold needs once a call is nested under it.
type interior struct {
	mutex  pathlock.PathMutex
	writes map[string]bool // the mode of each held path, without a final slash
}

func (h *hold) inside() *interior {
	if h.inner.Load() == nil {
		n := &interior{writes: make(map[string]bool, len(h.claims))}
		for _, claim := range h.claims {
			path := strings.TrimSuffix(claim.Path, "/")
			n.writes[path] = n.writes[path] || claim.Write
		}
		h.inner.CompareAndSwap(nil, n)
	}
	return h.inner.Load()
}

func (n *interior) covers(claim pathlock.Claim) bool {
	for path := claim.Path; ; path = parentName(path) {
		if write, held := n.writes[path]; held && (write || !claim.Write) {
			return true
		}
		if path == "" {
			return false
		}
	}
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
	h = h.retain()
	if h == nil {
		return nil
	}
	defer h.release()
	if f.Kind.manages() {
		return errors.New("a call that holds locks cannot start or wait for a delegate, which may need them")
	}
	for _, claim := range e.roots.claims(f) {
		if !h.inside().covers(claim) {
			return fmt.Errorf("a nested call may use only the locks of the call around it, which do not cover a %s of %s",
				f.Kind, f.describe())
		}
	}
	return nil
}

func parentName(name string) string { return name[:max(strings.LastIndexByte(name, '/'), 0)] }
