package relay

import (
	"cmp"
	"slices"
	"strings"

	"github.com/toolbatch/toolbatch/internal/jsonwalk"
)

// maxAssembled is about twice what the longest responses of today's models hold.
const maxAssembled = 1 << 20

// A Fragment is a part of a streamed call, or the whole of one.
type Fragment struct {
	// Index tells the calls of a response apart, and gives their order. It may skip numbers.
	Index int
	// ID and Name may be empty in all but one fragment of a call.
	ID, Name string
	// Args is appended to the call's arguments.
	Args string
}

// Is reports whether f is the given call, apart from white space around the arguments.
func (f Fragment) Is(id, name, args string) bool {
	return f.ID == id && f.Name == name && strings.Trim(f.Args, jsonwalk.Space) == strings.Trim(args, jsonwalk.Space)
}

// An Assembler finds the whole calls in one streamed response, so that reads can
// start before the framework has joined the fragments itself. A call is whole when
// it has a name and its JSON has closed. Whatever follows for it is ignored, so
// compare it with the framework's version, using [Fragment.Is].
//
// The zero Assembler is ready. It is not safe for concurrent use.
type Assembler struct {
	calls  []*partial // by index
	next   int        // calls before this one have been returned
	size   int
	gaveUp bool
}

type partial struct {
	index    int
	id, name string
	args     []byte
	scanner  jsonwalk.Scanner
}

// Add takes the next fragment. It returns, in order, the calls that are now whole
// and follow no call that is not. It returns no more once the calls have come out
// of order, or add up to more than 1 MiB.
func (a *Assembler) Add(f Fragment) []Fragment {
	at, known := slices.BinarySearchFunc(a.calls, f.Index, func(p *partial, index int) int { return cmp.Compare(p.index, index) })
	if known && a.calls[at].whole() {
		return nil
	}
	a.size += 1 + len(f.ID) + len(f.Name) + len(f.Args)
	a.gaveUp = a.gaveUp || a.size > maxAssembled || !known && at < len(a.calls)
	if a.gaveUp {
		return nil
	}
	if !known {
		a.calls = append(a.calls, &partial{index: f.Index})
	}
	p := a.calls[at]
	p.id, p.name, p.args = cmp.Or(p.id, f.ID), cmp.Or(p.name, f.Name), append(p.args, f.Args...)
	p.scanner.Write(f.Args)

	var whole []Fragment
	for ; a.next < len(a.calls) && a.calls[a.next].whole(); a.next++ {
		p := a.calls[a.next]
		whole = append(whole, Fragment{Index: p.index, ID: p.id, Name: p.name, Args: string(p.args)})
		p.args = nil
	}
	return whole
}

func (p *partial) whole() bool { return p.name != "" && p.scanner.Closed() }
