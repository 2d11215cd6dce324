// Package filter rules out text that a regular expression cannot match, much
// faster than package regexp could say so.
//
// From the parsed expression it derives needles, one of which every match must
// hold. A needle is a literal with a set of bytes at each position, so
// `(?i)todo` and `\d{4}-\d\d` have needles too. Needles are found by their
// rarest byte with [bytes.IndexByte], or by a sweep over the text when no byte
// is rare enough. The sweep uses vector instructions where the processor has
// them. A line must also be long enough for a match. What passes is then up to regexp.
package filter

import (
	"regexp/syntax"
	"slices"
)

// A Filter finds the places where an expression may match. It is safe for concurrent use.
type Filter struct {
	first   *finder   // nil when nothing can be ruled out
	others  []*finder // what a match must hold besides
	start   *finder   // what a match in a whole text starts with, if that is known
	proves  bool      // a needle of first is a match
	leftOut []rune    // text that holds one of these cannot be filtered
	extent  extent
	narrow  bool // many bytes of a line are no part of any match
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
	f := Filter{proves: known.whole && !a.loose, leftOut: a.leftOut, extent: extentOf(re)}
	const mostBytes = 0.95
	f.narrow = lines && f.extent.bytes.chance() < mostBytes
	var used []choice
	for _, c := range known.required() {
		if c = c.minimal(); !usable(c, lines) || slices.ContainsFunc(used, c.followsFrom) {
			continue
		}
		used = append(used, c)
		if found := newFinder(c, lines); f.first == nil {
			f.first = found
		} else {
			f.others = append(f.others, found)
		}
	}
	if prefix := known.prefix; !lines && usable(prefix, lines) {
		f.start = newFinder(prefix, lines)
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
