package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/toolbatch/toolbatch/tools/internal/search"
)

// MaxBytes caps what Glob and Grep show, not counting their notes.
const MaxBytes = 32 << 10

// A page is the output of Glob or Grep: one result to a line, then
// notes in square brackets. Nothing in a file or its name can pass for either.
type page struct {
	limit int // of files or matching lines; 0 for none
	text  []byte
	full  bool
	cut   bool     // a line in text is not whole
	paths []string // of the files in text
	notes []byte
}

// keep ends the line that began at start, or takes it back if it does not fit.
func (r *page) keep(start int) bool {
	if r.text = append(r.text, '\n'); len(r.text) > MaxBytes {
		r.text, r.full = r.text[:start], true
	}
	return !r.full
}

func (r *page) atLimit(shown int) bool { return r.limit > 0 && shown == r.limit }

func (r *page) files(files []search.File, counts bool) (shown int) {
	for _, f := range files {
		if r.atLimit(shown) {
			break
		}
		start := len(r.text)
		r.text = appendPath(r.text, f.Path, counts)
		if counts {
			r.text = strconv.AppendInt(append(r.text, ':'), int64(f.Count), 10)
		}
		if !r.keep(start) {
			break
		}
		shown, r.paths = shown+1, append(r.paths, f.Path)
	}
	return shown
}

// lines lists lines in the form of grep, and returns how many of them match.
func (r *page) lines(files []search.File, q search.Query, numbers bool) (shown int) {
	for _, f := range files {
		path := appendPath(nil, f.Path, true)
		previous, lastMatch := -1, -q.After
		for _, line := range f.Lines {
			another := line.Number != previous // and not a further part of the same line
			if another && r.atLimit(shown) && (line.Match || line.Number > lastMatch+q.After) {
				return shown
			}
			start, separator := len(r.text), byte('-')
			if start > 0 && line.Number != previous+1 && q.Before+q.After > 0 {
				r.text = append(r.text, "--\n"...)
			}
			if previous = line.Number; line.Match {
				separator, lastMatch = ':', line.Number
			}
			r.text = append(append(r.text, path...), separator)
			if numbers {
				r.text = append(strconv.AppendInt(r.text, int64(line.Number), 10), separator)
			}
			if r.text = appendLine(r.text, line); !r.keep(start) {
				return shown
			}
			r.cut = r.cut || line.CutBefore+line.CutAfter > 0
			if line.Match && another {
				shown++
			}
			if n := len(r.paths); line.Match && (n == 0 || r.paths[n-1] != f.Path) {
				r.paths = append(r.paths, f.Path)
			}
		}
	}
	return shown
}

// afterSkip returns files without what q passes over.
func afterSkip(files []search.File, q search.Query) []search.File {
	skip := q.Skip
	if q.Detail != search.Lines {
		return files[min(skip, len(files)):]
	}
	for len(files) > 0 && skip >= files[0].Count {
		skip, files = skip-files[0].Count, files[1:]
	}
	if skip == 0 || len(files) == 0 {
		return files
	}
	first, skipped := files[0], 0 // the number of the last line that was passed over
	for _, line := range first.Lines {
		if !line.Match || line.Number == skipped {
			continue
		}
		if skip == 0 {
			skipped = max(skipped, line.Number-q.Before-1)
			break
		}
		skip, skipped = skip-1, line.Number
	}
	first.Lines = slices.DeleteFunc(slices.Clone(first.Lines), func(line search.Line) bool { return line.Number <= skipped })
	return append([]search.File{first}, files[1:]...)
}

// appendPath quotes a path that could be misread.
func appendPath(out []byte, path string, colonFollows bool) []byte {
	odd := path[0] == '"' || path[0] == '[' || colonFollows && strings.Contains(path, ":")
	for _, c := range path {
		if c < ' ' || c > '~' && (c == utf8.RuneError || !strconv.IsGraphic(c)) {
			odd = true
		}
	}
	if odd {
		return strconv.AppendQuoteToGraphic(out, path)
	}
	return append(out, path...)
}

// appendLine spells out the characters that could end the line or drive a terminal.
func appendLine(out []byte, line search.Line) []byte {
	if line.CutBefore > 0 {
		out = fmt.Appendf(out, "[%d bytes before] …", line.CutBefore)
	}
	for _, c := range line.Text {
		if unicode.IsControl(c) && c != '\t' || c == '\u2028' || c == '\u2029' {
			out = append(out, strings.Trim(strconv.QuoteRune(c), "'")...)
		} else {
			out = utf8.AppendRune(out, c)
		}
	}
	if line.CutAfter > 0 {
		out = fmt.Appendf(out, "… [%d more bytes]", line.CutAfter)
	}
	return out
}
