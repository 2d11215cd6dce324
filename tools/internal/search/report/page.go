package report

import (
	"fmt"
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
		shown++
	}
	return shown
}

// lines lists lines in the form of grep, and returns how many of them match.
func (r *page) lines(files []search.File, q search.Query, numbers bool) (shown int) {
	for _, f := range files {
		path := appendPath(nil, f.Path, true)
		previous, lastMatch := -1, -q.After
		for _, line := range f.Lines {
			if r.atLimit(shown) && (line.Match || line.Number > lastMatch+q.After) {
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
			if line.Match {
				shown++
			}
		}
	}
	return shown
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

func (r *page) note(format string, args ...any) {
	r.text = fmt.Appendf(r.text, "["+format+"]\n", args...)
}

// noteGaps says what was not searched: what failed always, and what is left out by design when nothing was found.
func (r *page) noteGaps(result *search.Result) {
	if result.TotalFiles == 0 && result.Ignored > 0 {
		r.note("Ignore files excluded %s. Give an ignored folder as path to search it.", countOf(result.Ignored, "path"))
	}
	if result.TotalFiles == 0 && result.Binary > 0 {
		r.note("Skipped as binary: %s.", countOf(result.Binary, "file"))
	}
	if gap := result.BareCR; gap.Count > 0 && (result.TotalFiles == 0 || gap.Count == result.Selected) {
		r.note("A carriage return alone does not end a line, and there is no newline in %s, starting with %.300q.", countOf(gap.Count, "file"), gap.First)
	}
	if gap := result.Unreadable; gap.Count > 0 {
		r.note("Could not read %s, starting with %.300q: %v.", countOf(gap.Count, "path"), gap.First, gap.Err)
	}
	if gap := result.Partial; gap.Count > 0 {
		r.note("Matches may be missing from %s, starting with %.300q: a line over %d MiB is skipped, and multiline takes a file in pieces of that size.",
			countOf(gap.Count, "file"), gap.First, search.MaxHeld>>20)
	}
}

func countOf(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
