package batch

import (
	"fmt"
	"strings"
)

// A Policy is a rule for which earlier calls a call waits for. Every policy
// gives the results and files of a plain loop.
type Policy uint8

const (
	// Segments runs consecutive reads together, and consecutive delegates
	// together. Every other call runs alone.
	Segments Policy = iota
	// Paths makes a call wait only for the earlier calls that it conflicts with.
	// Writes to different files then overlap, so it keeps neither the order of their
	// modification times nor a result that depends on a file which is not declared.
	Paths
	// Serial runs one call at a time.
	Serial
)

// String returns the policy as a lower-case word.
func (p Policy) String() string { return nameOf(p, "segments", "paths", "serial") }

// MarshalText returns the result of String.
func (p Policy) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText accepts the result of String, in any letter case.
func (p *Policy) UnmarshalText(text []byte) error {
	for policy := Segments; policy <= Serial; policy++ {
		if strings.EqualFold(string(text), policy.String()) {
			*p = policy
			return nil
		}
	}
	return fmt.Errorf("unknown policy %q: use segments, paths or serial", text)
}
