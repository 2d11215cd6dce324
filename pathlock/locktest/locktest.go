// Package locktest checks that a [pathlock.Locker] keeps its contract.
//
// [TestLocker] checks every rule inside one process. [TestProcesses] adds what
// only real processes can show: that they exclude each other, and that a killed
// holder's claims come free.
package locktest

import (
	"fmt"
	"time"

	"github.com/toolbatch/toolbatch/pathlock"
)

const (
	// patience is how long something that must happen may take.
	patience = 10 * time.Second
	// pause is the least time for which something that must not happen is watched.
	pause = 5 * time.Millisecond
)

// TestLocker checks a Locker against the rules of [pathlock.Locker] and
// [pathlock.Lease]. It returns an error that names the first broken rule, or nil.
//
// a and b must guard the same paths, as two clients of one server do. Pass the
// same value twice if there is only one. Nothing else may use them meanwhile.
// The paths claimed are "/" and names below "/locktest".
//
// It works on the real clock, where it takes a few seconds, and inside a
// [testing/synctest] bubble. Whatever must happen gets ten seconds. It cannot
// take a lease away, so it does not check that Lost ever fires.
func TestLocker(a, b pathlock.Locker) error {
	for _, rule := range rules {
		err := run(rule.check, a, b, pause)
		if err != nil && rule.ordered {
			// A Locker does not say when a request has arrived, so on a busy
			// machine two requests may really have come in the other order.
			err = run(rule.check, a, b, 50*pause)
		}
		if err != nil {
			return fmt.Errorf("locktest: broken rule %q: %w", rule.name, err)
		}
	}
	return nil
}

const (
	unrelatedRule = "unrelated requests never wait"
	exclusionRule = "conflicting requests never hold together"
)

var rules = []struct {
	name    string
	check   func(*trial)
	ordered bool
}{
	{name: unrelatedRule, check: unrelated},
	{name: "readers share", check: readersShare},
	{name: "a request never waits for itself", check: ownOverlap},
	{name: "waiting ends with the context", check: cancellation},
	{name: exclusionRule, check: exclusion},
	{name: "a path covers all below it", check: subtrees},
	{name: "a name has many spellings", check: spellings},
	{name: "all claims are granted at once", check: atomic},
	{name: "a lease outlives its context", check: outlivesContext},
	{name: "only the first Release counts", check: releaseTwice},
	{name: "the claims slice stays the caller's", check: claimsSlice},
	{name: "first come, first served", check: fairness, ordered: true},
	{name: "a failed request leaves nothing behind", check: givingUp, ordered: true},
	{name: "safe for concurrent use", check: crowd},
}
