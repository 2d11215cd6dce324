package search

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/toolbatch/toolbatch/tools/internal/search/filter"
)

// A Regexp is a compiled pattern. It is safe for concurrent use.
type Regexp struct {
	plain     *regexp.Regexp
	resumed   *regexp.Regexp // plain as group 1, after one rune that ^ and \b can look back at
	marked    func() *Regexp // the form for text with marked words; nil if there is no \b
	filter    *filter.Filter
	multiline bool
	seesCR    bool // the pattern spells out a carriage return, so CRLF is left as it is
	needsUTF8 bool // it spells out a character that other encodings write differently
	slowAbove int  // the length of text on which a match might not end soon
}

const maxPattern = 32 << 10

// Check is the quick part of [Compile]. Its error tells a model what is wrong with a pattern.
func Check(pattern string, foldCase, multiline bool) error {
	if len(pattern) > maxPattern {
		return fmt.Errorf("pattern is longer than %d bytes; split it over several calls", maxPattern)
	}
	pattern, err := translate(pattern, false)
	if err != nil {
		return err
	}
	flags := syntax.Perl
	if foldCase {
		flags |= syntax.FoldCase
	}
	tree, err := syntax.Parse(pattern, flags)
	if err == nil && !multiline && spells(tree, '\n') {
		return errors.New("pattern has a newline, but each line is searched alone; set multiline to true")
	}
	return advise(err)
}

func advise(err error) error {
	bad, ok := errors.AsType[*syntax.Error](err)
	if !ok {
		return err
	}
	advice := `to find one of ( ) [ ] { } . * + ? | ^ $ \ itself, put a backslash before it`
	switch bad.Code {
	case syntax.ErrInvalidPerlOp, syntax.ErrInvalidNamedCapture, syntax.ErrInvalidEscape:
		advice = "the syntax is RE2, which has no lookaround and no backreferences"
	case syntax.ErrInvalidRepeatSize, syntax.ErrLarge, syntax.ErrNestingDepth:
		advice = "use a simpler pattern, with no count above 1000"
	}
	return fmt.Errorf("pattern is not a valid regular expression (%s: %.200q); %s", bad.Code, bad.Expr, advice)
}

// Compile compiles a pattern that has passed [Check]. The syntax is that of package
// regexp, with \u besides, and \w and \b know the letters of every script. With
// multiline, a match may span lines and a dot matches a newline.
func Compile(pattern string, foldCase, multiline bool) (*Regexp, error) {
	pattern, err := translate(pattern, true)
	if err != nil {
		return nil, err
	}
	if foldCase {
		pattern = "(?i)" + pattern
	}
	if multiline {
		pattern = "(?ms)" + pattern
	}
	re, err := compile(pattern, multiline)
	return re, advise(err)
}

func compile(pattern string, multiline bool) (*Regexp, error) {
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil, err
	}
	const quickSteps = 32 << 20
	re := &Regexp{multiline: multiline, seesCR: spells(tree, '\r'), slowAbove: quickSteps / size(tree)}
	re.needsUTF8 = anyPart(tree, func(part *syntax.Regexp) bool {
		return part.Op == syntax.OpLiteral && slices.Max(part.Rune) >= utf8.RuneSelf
	})
	if re.plain, err = regexp.Compile(pattern); err != nil {
		return nil, err
	}
	if multiline {
		re.filter = filter.ForText(tree)
	} else {
		re.filter = filter.ForLines(tree)
	}
	// No mark can say that a boundary is absent, so \B keeps a pattern to ASCII words.
	if has(tree, syntax.OpWordBoundary) && !has(tree, syntax.OpNoWordBoundary) {
		re.marked = sync.OnceValue(func() *Regexp {
			marked, _ := compile(markedForm(tree), true) // nil if that form is too large
			return marked
		})
	}
	if has(tree, syntax.OpBeginLine, syntax.OpBeginText, syntax.OpWordBoundary, syntax.OpNoWordBoundary) {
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

func has(re *syntax.Regexp, ops ...syntax.Op) bool {
	return anyPart(re, func(part *syntax.Regexp) bool { return slices.Contains(ops, part.Op) })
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
