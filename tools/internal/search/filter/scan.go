package filter

import (
	"bytes"
	"slices"
)

// A Scan is one pass of a [Filter] over a text.
type Scan struct {
	filter *Filter
	text   []byte
	ahead  [maxProbes]int // the next hit of each probe, or the end of the text
	misses int            // rare bytes that were no part of a needle
	dense  bool           // the rare bytes have proved common here
}

var passAll Filter

// Scan starts a pass over text.
func (f *Filter) Scan(text []byte) Scan {
	if slices.ContainsFunc(f.leftOut, func(r rune) bool { return bytes.Contains(text, []byte(string(r))) }) {
		f = &passAll
	}
	s := Scan{filter: f, text: text}
	for i := range s.ahead {
		s.ahead[i] = -1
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
	if s.filter.first == nil {
		return s.longLine(from), false
	}
	if pos = s.skip(from); s.dense {
		pos = s.filter.first.sweep(s.text, from)
	}
	return pos, pos >= 0 && s.filter.proves
}

// longLine returns the start of the first line that is long enough for a match, or -1.
func (s *Scan) longLine(from int) int {
	for shortest := s.filter.extent.shortest; from+shortest < len(s.text); {
		newline := bytes.LastIndexByte(s.text[from:from+shortest], '\n')
		if newline < 0 {
			return from
		}
		from += newline + 1
	}
	return -1
}

// Admits reports whether a part of the text, in which [Scan.Next] found a place,
// also holds the rest of what a match needs.
func (s *Scan) Admits(part []byte) bool {
	f := s.filter
	if len(part) < f.extent.shortest || !f.othersIn(part) {
		return false
	}
	if !f.narrow || f.others == nil {
		return true
	}
	// The needles must also lie together, with only bytes of a match between them.
	return f.extent.anyStretch(part, func(stretch []byte) bool {
		return f.first.sweep(stretch, 0) >= 0 && f.othersIn(stretch)
	})
}

func (f *Filter) othersIn(text []byte) bool {
	return !slices.ContainsFunc(f.others, func(other *finder) bool { return other.sweep(text, 0) < 0 })
}

// Earliest serves a filter made by [ForText]. It returns a position, at or after
// from, before which no match can start, or -1 if there can be no more matches.
// From must not decrease from call to call.
func (s *Scan) Earliest(from int) int {
	if s.filter.first == nil {
		return from
	}
	if pos, _ := s.Next(from); pos < 0 {
		return -1
	}
	if s.filter.start != nil {
		pos := s.filter.start.sweep(s.text, from)
		if pos < 0 {
			return -1
		}
		from = max(from, pos-maxNeedleLen)
	}
	if s.filter.first.sweep(s.text, from) < 0 || !s.Admits(s.text[from:]) {
		return -1
	}
	return from
}
