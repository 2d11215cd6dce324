package search

import (
	"bytes"
	"fmt"
	"iter"
	"regexp/syntax"
	"slices"
	"strings"
	"sync/atomic"
	"unicode"
	"unicode/utf8"
)

// To package regexp only ASCII letters make a word, so `\bécole\b` would find
// nothing. In text with other letters each boundary is therefore written out as
// a mark, and a second form of the pattern reads that mark for \b. A mark is
// read once, so two \b of one match cannot stand at the same place.

// mark is the last of Unicode's noncharacters, which text does not hold.
const mark = string(unicode.MaxRune)

func isWordRune(r rune) bool { return unicode.In(r, unicode.L, unicode.M, unicode.Nd, unicode.Pc) }

// formFor returns the form of re for marked text, if text needs it, and else nil.
func (re *Regexp) formFor(text []byte) *Regexp {
	if re.marked == nil || !bytes.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf && isWordRune(r) }) {
		return nil
	}
	return re.marked()
}

// markWords returns a copy of text with a mark at both ends of each word.
func markWords(text []byte) (marked []byte) {
	for inWord := false; len(text) > 0 || inWord; {
		r, width := utf8.DecodeRune(text)
		if isWordRune(r) != inWord {
			marked, inWord = append(marked, mark...), !inWord
		}
		if r == unicode.MaxRune {
			marked = append(marked, "\U0010FFFE"...) // as long, and as little a letter
		} else {
			marked = append(marked, text[:width]...)
		}
		text = text[width:]
	}
	return marked
}

// unmarkedMatches returns the matches in the marked text, by their places in text itself.
func (re *Regexp) unmarkedMatches(text []byte, stopped *atomic.Bool) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		marked, passed, marks := markWords(text), 0, 0
		unmark := func(at int) int {
			at = max(at, passed) // two matches can share a mark
			marks, passed = marks+bytes.Count(marked[passed:at], []byte(mark)), at
			return at - marks*len(mark)
		}
		for start, end := range re.matches(marked, stopped) {
			if !yield(unmark(start), unmark(end)) {
				return
			}
		}
	}
}

// markedForm writes the pattern that matches marked text where re matches plain text.
func markedForm(re *syntax.Regexp) string {
	const skipMark = mark + "?"
	var parts []string
	for _, sub := range re.Sub {
		parts = append(parts, "(?:"+markedForm(sub)+")")
	}
	switch re.Op {
	case syntax.OpWordBoundary:
		return mark
	case syntax.OpBeginLine, syntax.OpBeginText:
		return re.String()
	case syntax.OpEndLine, syntax.OpEndText:
		return skipMark + re.String()
	case syntax.OpAnyChar:
		return skipMark + `[^` + mark + `]`
	case syntax.OpAnyCharNotNL:
		return skipMark + `[^\n` + mark + `]`
	case syntax.OpLiteral:
		for _, r := range re.Rune {
			parts = append(parts, skipMark, (&syntax.Regexp{Op: re.Op, Flags: re.Flags, Rune: []rune{r}}).String())
		}
	case syntax.OpCharClass:
		for pair := range slices.Chunk(re.Rune, 2) {
			parts = append(parts, fmt.Sprintf(`\x{%x}-\x{%x}`, pair[0], min(pair[1], unicode.MaxRune-1)))
		}
		return skipMark + "[" + strings.Join(parts, "") + "]"
	case syntax.OpAlternate:
		return strings.Join(parts, "|")
	case syntax.OpStar, syntax.OpPlus, syntax.OpQuest, syntax.OpRepeat:
		// Have the package write the operator, after an operand that is then cut off.
		repeat := *re
		repeat.Sub = []*syntax.Regexp{{Op: syntax.OpLiteral, Rune: []rune{'x'}}}
		return parts[0] + strings.TrimPrefix(repeat.String(), "x")
	}
	return strings.Join(parts, "")
}
