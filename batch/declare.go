package batch

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// These are far above real use, and bound the work of resolving and planning one call.
const (
	maxNames     = 10_000
	maxNameBytes = 4 << 20
)

// A declaration is what a Tool said of a call, with the rules of [Access] applied.
// The zero declaration is that of an unknown tool.
type declaration struct {
	Access
	order Kind // the kind by which the call is scheduled: Kind, or else KindBarrier
	known bool
}

// declare checks a call's arguments and returns what it touches, unresolved.
func (e *Executor) declare(call Call) (declaration, error) {
	if len(call.Args) > e.opts.MaxArgBytes {
		return declaration{}, fmt.Errorf("the arguments are %d bytes, over the limit of %d (MaxArgBytes)",
			len(call.Args), e.opts.MaxArgBytes)
	}
	tool := e.opts.Tools[call.Name]
	if tool == nil {
		return declaration{Access: Access{Why: "unknown tool"}}, e.grant.permits(call, Access{})
	}
	access, err := tool(call)
	if err != nil {
		// Mending the arguments is no use if the agent may not call the tool at all.
		return declaration{}, cmp.Or(e.grant.permits(call, Access{Kind: KindRead}), err)
	}
	if err := checkNames(&access); err != nil {
		return declaration{}, err
	}
	d := newDeclaration(access)
	if err := e.grant.permits(call, d.Access); err != nil {
		return declaration{}, err
	}
	return d, nil
}

func checkNames(a *Access) error {
	count, size := 0, 0
	for _, names := range [][]string{a.Writes, a.Reads, a.Resources} {
		count += len(names)
		for _, name := range names {
			size += len(name)
		}
	}
	switch {
	case count > maxNames:
		return fmt.Errorf("the call names %d paths or resources, over the limit of %d", count, maxNames)
	case size > maxNameBytes && count > 1:
		return fmt.Errorf("the paths or resources of the call are %d bytes, over the limit of %d", size, maxNameBytes)
	case a.Apart && (!a.Kind.bounded() || a.Search || count > len(a.Resources)), !a.Apart && len(a.Resources) > 0:
		return errors.New("the tool's declaration is wrong: a call that is apart is a read or a write with no paths, and no other has resources")
	}
	return nil
}

func newDeclaration(a Access) declaration {
	a.ReadOnly = a.ReadOnly && a.Kind == KindDelegate
	switch {
	case a.Kind.manages():
		a.Reads, a.Writes, a.Search = nil, nil, false
	case !a.Kind.bounded():
		a.Kind = KindBarrier
	case len(a.Writes) > 0:
		a.Kind = KindWrite
	}
	d := declaration{Access: a, order: a.Kind, known: true}
	d.Reads, d.Writes = nonEmpty(a.Reads), nonEmpty(a.Writes)
	d.Resources = slices.Clone(a.Resources) // they may be part of Value, which the tool is free to change
	if a.Why != "" && a.Kind.bounded() && !a.Apart {
		d.order = KindBarrier
	}
	lacksPath := len(d.Reads) < len(a.Reads) || len(d.Writes) < len(a.Writes)
	if lacksPath || a.Kind == KindWrite && len(a.Writes) == 0 && !a.Apart {
		d.demote("a path is missing")
	}
	return d
}

// demote schedules a read or a write as a barrier, because its paths cannot be told.
func (d *declaration) demote(why string) {
	if d.order != KindBarrier {
		d.order, d.Why = KindBarrier, why
	}
}

// standIn returns what takes the place, in the plan, of a call that fails before its paths
// are settled. That is a barrier, as nobody knows what the call would have touched. But a
// call that is apart may have passed it already, so it must not depend on it.
func (d *declaration) standIn() footprint {
	if d.Apart {
		return footprint{declaration: *d}
	}
	return footprint{declaration: declaration{known: d.known}}
}

// fences reports whether the call, or a delegate that it starts, may change where a path leads.
func (d *declaration) fences() bool { return !d.order.bounded() && !d.ReadOnly }

func nonEmpty(names []string) []string {
	if len(names) > 0 && !slices.Contains(names, "") {
		return names
	}
	var kept []string
	for _, name := range names {
		if name != "" {
			kept = append(kept, name)
		}
	}
	return kept
}

func (e *Executor) tooManyCalls() error {
	return fmt.Errorf("the response has more calls than the limit of %d (MaxCalls)", e.opts.MaxCalls)
}
