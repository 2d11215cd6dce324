package search

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"regexp/syntax"
	"slices"
	"sync/atomic"

	"github.com/toolbatch/toolbatch/tools/internal/search/filter"
)

// A Regexp is a compiled pattern. It is safe for concurrent use.
type Regexp struct {
	plain     *regexp.Regexp
	resumed   *regexp.Regexp // plain as group 1, after one rune that ^ and \b can look back at
	filter    *filter.Filter
	multiline bool
	seesCR    bool // the pattern spells out a carriage return, so CRLF is left as it is
	slowAbove int  // the length of text on which a match might not end soon
}

// ErrNewline reports a newline in a pattern that is matched against single lines.
var ErrNewline = errors.New("the pattern holds a newline")

// Parse is the quick part of [Compile], and finds what is wrong with a pattern.
func Parse(pattern string, foldCase, multiline bool) (*syntax.Regexp, error) {
	flags := syntax.Perl
	if foldCase {
		flags |= syntax.FoldCase
	}
	if multiline {
		flags = flags&^syntax.OneLine | syntax.DotNL
	}
	tree, err := syntax.Parse(pattern, flags)
	if err == nil && !multiline && spells(tree, '\n') {
		return nil, ErrNewline
	}
	return tree, err
}

// Compile compiles a pattern in the syntax of package regexp. With multiline, a
// match may span lines and a dot matches a newline.
func Compile(pattern string, foldCase, multiline bool) (*Regexp, error) {
	tree, err := Parse(pattern, foldCase, multiline)
	if err != nil {
		return nil, err
	}
	// Printing the tree instead would take milliseconds for each class such as [^"].
	if foldCase {
		pattern = "(?i)" + pattern
	}
	if multiline {
		pattern = "(?ms)" + pattern
	}
	const quickSteps = 32 << 20
	re := &Regexp{multiline: multiline, seesCR: spells(tree, '\r'), slowAbove: quickSteps / size(tree)}
	if re.plain, err = regexp.Compile(pattern); err != nil {
		return nil, err
	}
	if !multiline {
		re.filter = filter.ForLines(tree)
		return re, nil
	}
	re.filter = filter.ForText(tree)
	if anyPart(tree, looksBack) {
		if re.resumed, err = regexp.Compile(`(?s:.)(` + pattern + `)`); err != nil {
			re.resumed, err = regexp.Compile(`(?s:.)(` + pattern + `\E)`) // the pattern left a \Q open
		}
	}
	return re, err
}

func anyPart(re *syntax.Regexp, is func(*syntax.Regexp) bool) bool {
	return is(re) || slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return anyPart(sub, is) })
}

func spells(re *syntax.Regexp, r rune) bool {
	return anyPart(re, func(part *syntax.Regexp) bool { return part.Op == syntax.OpLiteral && slices.Contains(part.Rune, r) })
}

func looksBack(re *syntax.Regexp) bool {
	return slices.Contains([]syntax.Op{syntax.OpBeginLine, syntax.OpBeginText, syntax.OpWordBoundary, syntax.OpNoWordBoundary}, re.Op)
}

// size estimates the most steps that re takes for one byte of text.
func size(re *syntax.Regexp) int {
	n := 1
	if re.Op == syntax.OpLiteral {
		n = len(re.Rune)
	}
	for _, sub := range re.Sub {
		n += size(sub) * max(re.Min, re.Max, 1)
	}
	return n
}

// cheap reports whether matching is expected to cost little beside reading.
func (re *Regexp) cheap() bool { return !re.multiline && re.filter.Selective() }

// trim cuts the line end off a line.
func (re *Regexp) trim(line []byte) []byte {
	line = bytes.TrimSuffix(line, []byte{'\n'})
	if re.seesCR {
		return line
	}
	return bytes.TrimSuffix(line, []byte{'\r'})
}

func (re *Regexp) match(line []byte, stopped *atomic.Bool) bool {
	if len(line) > re.slowAbove {
		return re.plain.MatchReader(&stoppable{bytes.NewReader(line), stopped})
	}
	return re.plain.Match(line)
}

// find returns the first match that starts at or after from.
func (re *Regexp) find(text []byte, from int, stopped *atomic.Bool) (start, end int, ok bool) {
	expr, group := re.plain, 0
	if from > 0 && re.resumed != nil {
		expr, group, from = re.resumed, 1, from-1
	}
	var at []int
	if text = text[from:]; len(text) > re.slowAbove {
		at = expr.FindReaderSubmatchIndex(&stoppable{bytes.NewReader(text), stopped})
	} else {
		at = expr.FindSubmatchIndex(text)
	}
	if at == nil {
		return 0, 0, false
	}
	return from + at[2*group], from + at[2*group+1], true
}

// A stoppable ends its text early, which is the only way to interrupt package regexp.
type stoppable struct {
	text    *bytes.Reader
	stopped *atomic.Bool
}

func (s *stoppable) ReadRune() (r rune, size int, err error) {
	if s.stopped.Load() {
		return 0, 0, io.EOF
	}
	return s.text.ReadRune()
}
