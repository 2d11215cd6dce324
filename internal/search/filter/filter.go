// Package filter rules out text that a regular expression cannot match, much
// faster than package regexp could say so.
//
// From the parsed expression it derives needles, one of which every match must
// hold. A needle is a literal with a set of bytes at each position, so
// `(?i)todo` and `\d{4}-\d\d` have needles too. Needles are found by their
// rarest byte with [bytes.IndexByte], or in one pass over the text when no byte
// is rare enough. What passes is then up to regexp.
package filter

import (
	"regexp/syntax"
	"slices"
)

// A Filter finds the places where an expression may match. It is safe for concurrent use.
type Filter struct {
	first  *finder   // nil when nothing can be ruled out
	others []*finder // what a match must hold besides
}

// ForLines returns a filter for re as it is matched against single lines, each
// without its newline, and with or without a carriage return before that.
// The text given to the filter must be whole lines, the last newline included.
func ForLines(re *syntax.Regexp) *Filter { return build(shorten(re), true) }

// ForText returns a filter for re as it is matched against a whole text.
func ForText(re *syntax.Regexp) *Filter { return build(re, false) }

func build(re *syntax.Regexp, lines bool) *Filter {
	a := analysis{lines: lines}
	known := a.of(re, edges{first: true, last: true})
	var odd choice
	for _, r := range a.leftOut {
		encoding, _ := encode([]rune{r})
		odd = append(odd, encoding...)
	}

	var f Filter
	var used []choice
	for _, c := range known.required() {
		if c = c.minimal(); !usable(c, lines) || slices.ContainsFunc(used, c.followsFrom) {
			continue
		}
		used = append(used, c)
		found := newFinder(slices.Concat(c, odd), lines)
		if known.whole && !a.loose {
			found.proofs = len(c)
		}
		if f.first == nil {
			f.first = found
		} else {
			f.others = append(f.others, found)
		}
	}
	return &f
}

// usable reports whether a search for c would rule out enough.
func usable(c choice, lines bool) bool {
	const tooCommon = 0.25
	return c.chance() < tooCommon && !slices.ContainsFunc(c, func(n needle) bool {
		// A needle that is just `^` or `\b` could lie wholly in the line before.
		return lines && len(n.sets) == 1 && n.sets[0].has('\n') && n.sets[0] != lineEnd
	})
}

// followsFrom reports whether text that satisfies other always satisfies c.
func (c choice) followsFrom(other choice) bool {
	for _, n := range other {
		if !slices.ContainsFunc(c, func(m needle) bool { return n.implies(&m) }) {
			return false
		}
	}
	return true
}

// Selective reports whether the filter is expected to rule out nearly all lines.
func (f *Filter) Selective() bool {
	const perByte = 0.001
	return f.first != nil && f.first.needles.chance() < perByte
}

// Admits reports whether text, in which [Scan.Next] found a place, also holds
// the rest of what a match needs.
func (f *Filter) Admits(text []byte) bool {
	for _, other := range f.others {
		if pos, _ := other.sweep(text, 0); pos < 0 {
			return false
		}
	}
	return true
}

// A Scan is one pass of a [Filter] over a text.
type Scan struct {
	finder *finder
	text   []byte
	ahead  [maxProbes]hit // the next hit of each probe
	misses int            // rare bytes that were no part of a needle
	dense  bool           // the rare bytes have proved common here
}

type hit struct {
	pos    int // past the text when there is none
	needle int
}

// Scan starts a pass over text.
func (f *Filter) Scan(text []byte) Scan {
	s := Scan{finder: f.first, text: text}
	for i := range s.ahead {
		s.ahead[i].pos = -1
	}
	return s
}

// Next returns a position in the first line at or after from that may match, or
// -1. If sure is set, that line does match. From must be the start of a line,
// and must not decrease from call to call.
func (s *Scan) Next(from int) (pos int, sure bool) {
	if from >= len(s.text) {
		return -1, false
	}
	if s.finder == nil {
		return from, false
	}
	pos, needle := s.skip(from)
	if s.dense {
		pos, needle = s.finder.sweep(s.text, from)
	}
	return pos, pos >= 0 && needle < s.finder.proofs
}
