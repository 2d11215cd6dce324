package search

import (
	"bytes"
	"io"
	"iter"
	"sync/atomic"
	"unicode/utf8"

	"github.com/toolbatch/toolbatch/internal/text"
)

// trim cuts the line end off a line.
func (re *Regexp) trim(line []byte) []byte {
	line = bytes.TrimSuffix(line, []byte{'\n'})
	if re.seesCR {
		return line
	}
	return bytes.TrimSuffix(line, []byte{'\r'})
}

func (re *Regexp) match(line []byte, stopped *atomic.Bool) bool {
	if marked := re.formFor(line); marked != nil {
		re, line = marked, markWords(line)
	}
	if len(line) > re.slowAbove {
		return re.plain.MatchReader(&stoppable{bytes.NewReader(line), stopped})
	}
	return re.plain.Match(line)
}

// matches returns where each match in data starts and ends, as regexp's FindAll does.
func (re *Regexp) matches(data []byte, stopped *atomic.Bool) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		scan, lastEnd := re.filter.Scan(data), -1
		if re.multiline && re.marked != nil && scan.Earliest(0) < 0 {
			return // which is quicker to learn than whether the text needs marks
		}
		if marked := re.formFor(data); marked != nil {
			marked.unmarkedMatches(data, stopped)(yield)
			return
		}
		for from := 0; from <= len(data) && !stopped.Load(); {
			if re.multiline {
				earliest := scan.Earliest(from)
				if earliest < 0 {
					return
				}
				if earliest < len(data) {
					from = max(from, text.RuneStart(data, earliest))
				}
			}
			start, end, ok := re.find(data, from, stopped)
			if !ok || end != lastEnd && !yield(start, end) {
				return
			}
			from, lastEnd = end, end
			if start == end {
				_, width := utf8.DecodeRune(data[end:])
				from += max(width, 1)
			} else if end-start > len(mark) && bytes.HasSuffix(data[:end], []byte(mark)) {
				from -= len(mark) // the boundary that ends one match may start the next
			}
		}
	}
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
