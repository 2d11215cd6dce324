package filter

import (
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

// An extent is what a match is made of, in whatever order.
type extent struct {
	bytes    byteSet // that it may hold
	shortest int     // in bytes
}

func extentOf(re *syntax.Regexp) (e extent) {
	for i, sub := range re.Sub {
		part := extentOf(sub)
		e.bytes.addAll(&part.bytes)
		if re.Op == syntax.OpAlternate && i > 0 {
			e.shortest = min(e.shortest, part.shortest)
		} else {
			e.shortest += part.shortest
		}
	}
	switch re.Op {
	case syntax.OpLiteral:
		for _, r := range re.Rune {
			e.addRune(spellings(r, re.Flags))
		}
	case syntax.OpCharClass:
		e.addRune(re.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		e.addRune([]rune{0, unicode.MaxRune})
	case syntax.OpStar, syntax.OpQuest, syntax.OpRepeat:
		e.shortest *= re.Min
	}
	return e
}

// addRune lengthens e by one rune out of the inclusive ranges.
func (e *extent) addRune(ranges []rune) {
	e.shortest++
	for pair := range slices.Chunk(ranges, 2) {
		for r := pair[0]; r <= min(pair[1], unicode.MaxASCII); r++ {
			e.bytes.add(byte(r))
		}
		if pair[1] >= utf8.RuneSelf {
			e.bytes.addAll(&highBytes)
		}
	}
}

// anyStretch reports whether ok holds for a stretch of line that could be a
// match by its bytes and its length. A stretch comes with the byte on either
// side of it, which a needle for ^, $ or \b takes in.
func (e *extent) anyStretch(line []byte, ok func([]byte) bool) bool {
	for start := 0; start+e.shortest <= len(line); {
		end := start
		for end < len(line) && e.bytes.has(line[end]) {
			end++
		}
		if end-start >= e.shortest && ok(line[max(start-1, 0):min(end+1, len(line))]) {
			return true
		}
		start = end + 1
	}
	return false
}
