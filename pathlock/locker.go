package pathlock

import (
	"context"
	"errors"
)

// A Locker grants claims on paths. [PathMutex] is the Locker for one process.
//
// An implementation must:
//   - be safe for concurrent use;
//   - grant all the claims of a request at once, or none;
//   - never let two requests with conflicting claims (see [Conflict]) hold at the same time;
//   - never make a request wait for itself, and grant one with no claims at once;
//   - grant conflicting requests in the order they arrived, and never make a
//     request wait for an unrelated one;
//   - return soon after ctx ends, or at once if it already has, holding nothing
//     and with an error that wraps ctx.Err();
//   - keep a granted lease when ctx ends, and not keep or change the claims slice.
//
// Package locktest checks these rules.
type Locker interface {
	Acquire(ctx context.Context, claims ...Claim) (Lease, error)
}

// A Lease is a granted request.
type Lease interface {
	// Release gives the claims up. Calls after the first do nothing.
	Release()
	// Lost returns a channel that is closed if the claims are taken away
	// before Release. It returns nil if that cannot happen.
	Lost() <-chan struct{}
}

// ErrLost reports that a lease was lost while its holder was still working.
var ErrLost = errors.New("path lock lost")
