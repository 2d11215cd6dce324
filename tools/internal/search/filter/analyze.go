package filter

import (
	"regexp/syntax"
	"slices"
)

// An analysis derives facts from an expression.
type analysis struct {
	lines   bool   // a match lies within one line
	loose   bool   // some needle allows more than the expression does
	leftOut []rune // members of oddFolds
}

// edges tells whether an expression is the first and the last part of the
// pattern. Only there can an assertion be read as the byte beside the match.
type edges struct{ first, last bool }

func (a *analysis) of(re *syntax.Regexp, at edges) facts {
	switch re.Op {
	case syntax.OpEmptyMatch:
		return exactly(anything)
	case syntax.OpLiteral:
		f := exactly(anything)
		for _, r := range re.Rune {
			f = f.then(a.class(spellings(r, re.Flags)))
		}
		return f
	case syntax.OpCharClass:
		return a.class(re.Rune)
	case syntax.OpCapture:
		return a.of(re.Sub[0], at)
	case syntax.OpConcat:
		return a.concat(re.Sub, at)
	case syntax.OpAlternate:
		f := a.of(re.Sub[0], at)
		for _, sub := range re.Sub[1:] {
			f = f.or(a.of(sub, at))
		}
		return f
	case syntax.OpQuest:
		return a.repeat(re.Sub[0], 0, 1)
	case syntax.OpPlus:
		return a.repeat(re.Sub[0], 1, -1)
	case syntax.OpRepeat:
		return a.repeat(re.Sub[0], re.Min, re.Max)
	case syntax.OpBeginLine, syntax.OpBeginText:
		return a.anchor(lineStart, at.first)
	case syntax.OpEndLine, syntax.OpEndText:
		return a.anchor(lineEnd, at.last)
	case syntax.OpWordBoundary, syntax.OpNoWordBoundary:
		return a.anchor(byteSet{}, false)
	}
	return unknown
}

func (a *analysis) concat(subs []*syntax.Regexp, at edges) facts {
	startsWord := a.lines && at.first && len(subs) > 1 && subs[0].Op == syntax.OpWordBoundary
	if startsWord {
		subs, at.first = subs[1:], false
	}
	endsWord := a.lines && at.last && len(subs) > 1 && subs[len(subs)-1].Op == syntax.OpWordBoundary
	if endsWord {
		subs, at.last = subs[:len(subs)-1], false
	}
	f := exactly(anything)
	for i, sub := range subs {
		if sub.Op == syntax.OpStar {
			f = f.thenMaybe(a.of(sub.Sub[0], edges{}))
		} else {
			f = f.then(a.of(sub, edges{at.first && i == 0, at.last && i == len(subs)-1}))
		}
	}
	if startsWord {
		f = a.boundary(f.prefix, func(sets []byteSet) *byteSet { return &sets[0] }).then(f)
	}
	if endsWord {
		f = f.then(a.boundary(f.suffix, func(sets []byteSet) *byteSet { return &sets[len(sets)-1] }))
	}
	return f
}

// boundary gives the facts of \b at an edge of the pattern, beside the given end
// of the needles in c. If that is in a word, the byte beyond is not.
func (a *analysis) boundary(c choice, end func([]byteSet) *byteSet) facts {
	inWord := !slices.ContainsFunc(c, func(n needle) bool { return len(n.sets) == 0 || !end(n.sets).within(&wordBytes) })
	return a.anchor(wordBytes.complement(), inWord)
}

// anchor gives the facts of an assertion, which if certain puts a byte of beside next to the match.
func (a *analysis) anchor(beside byteSet, certain bool) facts {
	if a.lines && certain {
		a.loose = a.loose || beside == lineEnd // a carriage return need not end the line
		return exactly(choice{needleOf(beside)})
	}
	a.loose = true
	return exactly(anything)
}

// repeat gives the facts of least to most copies of re. A negative most is no limit.
func (a *analysis) repeat(re *syntax.Regexp, least, most int) facts {
	if least == 0 && most != 1 {
		return unknown
	}
	one := a.of(re, edges{})
	if least == 0 {
		return one.or(exactly(anything))
	}
	copies, f := min(least, maxNeedleLen), one
	for range copies - 1 {
		f = f.then(one)
	}
	if re.Op == syntax.OpCharClass && !one.whole && len(one.prefix) == 1 {
		// The width of each rune is open, but all its bytes are among the outer ones.
		run := choice{needleOf(slices.Repeat(one.prefix[0].sets, copies)...)}
		return facts{prefix: run, suffix: run}
	}
	f.whole = f.whole && copies == most
	return f
}
