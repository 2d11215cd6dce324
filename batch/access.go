package batch

import (
	"slices"
	"time"
)

// A Kind says what a call may do, and so what it may run beside.
type Kind uint8

// The kinds of call.
const (
	// KindBarrier may do anything, such as move, link or remove files. It runs alone.
	KindBarrier Kind = iota
	// KindRead changes nothing that another call could see.
	KindRead
	// KindWrite creates or changes the files that it declares, and no others.
	KindWrite
	// KindDelegate hands work to another agent. It runs beside other delegates, and takes no slot.
	KindDelegate
	// KindControl waits for, lists or stops delegates. It runs alone, but takes no
	// slot and never waits for a delegate to settle (see [Started]). It therefore
	// passes earlier calls that do, though not another delegate.
	KindControl
)

// String returns the kind as a lower-case word.
func (k Kind) String() string { return nameOf(k, "barrier", "read", "write", "delegate", "control") }

// manages reports whether the kind deals with delegates and not with files.
func (k Kind) manages() bool { return k == KindDelegate || k == KindControl }

// bounded reports whether the kind's paths are all that it touches.
func (k Kind) bounded() bool { return k == KindRead || k == KindWrite }

// Access is what one call touches. The zero Access is a barrier.
//
// A path is absolute or relative to Options.Root, and covers all that is below
// it. A read with Writes counts as a write. A write without them is scheduled as
// a barrier, and so is a call with an empty path. The paths of a KindBarrier are
// resolved for the host to see, but not locked.
type Access struct {
	Kind   Kind
	Reads  []string
	Writes []string
	// Search means that the result may depend on files beyond Reads, as a search
	// depends on ignore files. The call is ordered against every write. On a
	// KindBarrier it marks a shell command.
	//
	// Such a call may run for minutes, so its lock is brief. It shares its paths,
	// or else the roots, for its first second, and starts without if it has
	// waited a second for them.
	Search bool

	// Apart and Resources are set by [Apart].
	Apart     bool
	Resources []string

	// ReadOnly is set for a delegate by [ReadOnly].
	ReadOnly bool
	// Background is for a delegate whose dispatcher returns at once (see [Started]).
	// It is dispatched when the earlier delegates have their results, so that
	// they start in source order.
	Background bool

	// Timeout takes the place of Options.Timeout, unless it is zero. Negative means none.
	Timeout time.Duration
	// Why tells a person why the call is scheduled as a barrier. The executor fills
	// it in when the reason is its own. A write that sets it, because it removes a
	// file, say, runs alone and still locks its paths.
	Why string

	// Check, if set, sees the resolved paths before Options.Before does, and before
	// any is locked. An error rejects the call.
	Check func(resolved Access) error
	// Value goes from the declaration to [Bound], for this call alone. It saves a
	// tool from decoding its arguments twice. Events and plans leave it out.
	Value any
}

// Paths returns Writes followed by Reads, in a new slice.
func (a Access) Paths() []string { return slices.Concat(a.Writes, a.Reads) }

// changesNothing reports whether the call is known to have no effects.
func (a *Access) changesNothing() bool {
	return a.Kind == KindRead && len(a.Writes) == 0 || a.Kind == KindDelegate && a.ReadOnly
}
