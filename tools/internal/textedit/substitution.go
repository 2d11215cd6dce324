package textedit

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

var (
	lf   = []byte("\n")
	crlf = []byte("\r\n")
)

// A substitution replaces old with new in a text.
//
// Read shows no CR, so a line break in old matches both LF and CRLF, and those
// in new follow the text. If old has a CR, the model knows the line ends, and
// both strings count byte for byte.
type substitution struct {
	text     []byte
	view     []byte // what old is looked for in: text, perhaps with each CRLF as LF
	old, new []byte
}

func newSubstitution(text []byte, old, new string) *substitution {
	s := &substitution{text: text, view: text, old: []byte(old), new: []byte(new)}
	if !strings.Contains(old, "\r") && (strings.Contains(old, "\n") || strings.Contains(new, "\n")) && bytes.Contains(text, crlf) {
		s.view = bytes.ReplaceAll(text, crlf, lf)
	}
	return s
}

func (s *substitution) apply(all bool) (Edited, error) {
	first := bytes.Index(s.view, s.old)
	if first < 0 {
		return Edited{}, errors.New("old_string was not found; " + whyMissing(s.text, s.old))
	}
	count := 1
	if all {
		count = bytes.Count(s.view[first:], s.old)
	} else if bytes.Contains(s.view[first+1:], s.old) {
		return Edited{}, s.severalMatches()
	}
	if isASCII(s.old) && !isASCII(s.new) && !utf8.Valid(s.text) {
		return Edited{}, errGarbled
	}
	size := int64(len(s.text)) + int64(count)*int64(len(s.new)-len(s.old))
	if len(s.view) < len(s.text) {
		size += int64(count) * int64(bytes.Count(s.new, lf)) // each new line break may get a CR
	}
	if size > MaxBytes {
		return Edited{}, tooLarge(size)
	}
	done := Edited{Count: count, Line: 1 + bytes.Count(s.view[:first], lf)}
	if len(s.view) == len(s.text) {
		done.Content = bytes.Replace(s.text, s.old, s.new, count)
	} else {
		done.Content = s.keepLineEnds(count, int(size))
	}
	return done, nil
}

// keepLineEnds replaces the first count matches in a text that has CRLF in it.
func (s *substitution) keepLineEnds(count, sizeHint int) []byte {
	lines := bytes.Split(s.new, lf)
	oldBreaks, newBreaks := bytes.Count(s.old, lf), len(lines)-1
	// In a file with mixed ends, context at the end of both strings keeps its own.
	shared := 0
	for shared < min(len(s.old), len(s.new)) && s.old[len(s.old)-1-shared] == s.new[len(s.new)-1-shared] {
		shared++
	}
	sharedBreaks := bytes.Count(s.old[len(s.old)-shared:], lf)

	ends := s.lineEnds()
	out := make([]byte, 0, sizeHint)
	text, view, line := s.text, s.view, 0
	// advance steps over n bytes of view, and returns them as text has them.
	advance := func(n int) []byte {
		length := n
		for range bytes.Count(view[:n], lf) {
			if ends[line] {
				length++
			}
			line++
		}
		passed := text[:length]
		text, view = text[length:], view[n:]
		return passed
	}
	for range count {
		out = append(out, advance(bytes.Index(view, s.old))...)
		for i, content := range lines[:newBreaks] {
			model := min(i, max(oldBreaks-1, 0))
			if fromEnd := newBreaks - i; fromEnd <= sharedBreaks {
				model = oldBreaks - fromEnd
			}
			out = append(out, content...)
			if ends[min(line+model, len(ends)-1)] && !bytes.HasSuffix(content, []byte("\r")) {
				out = append(out, '\r')
			}
			out = append(out, '\n')
		}
		out = append(out, lines[newBreaks]...)
		advance(len(s.old))
	}
	return append(out, text...)
}

// lineEnds reports for each line break of the text whether it is a CRLF.
func (s *substitution) lineEnds() []bool {
	ends := make([]bool, 0, bytes.Count(s.text, lf))
	for line := range bytes.Lines(s.text) {
		if bytes.HasSuffix(line, lf) {
			ends = append(ends, bytes.HasSuffix(line, crlf))
		}
	}
	return ends
}

func (s *substitution) severalMatches() error {
	count := bytes.Count(s.view, s.old)
	if count == 1 {
		return errors.New("old_string has several matches that overlap; add the text around the one you mean")
	}
	var lines []int
	for rest, line := s.view, 1; len(lines) < min(count, maxListed+1); {
		at := bytes.Index(rest, s.old)
		line += bytes.Count(rest[:at], lf)
		lines = append(lines, line)
		rest, line = rest[at+len(s.old):], line+bytes.Count(s.old, lf)
	}
	return fmt.Errorf("old_string has %d matches, at %s; add the text around the one you mean, or set replace_all", count, ListLines(lines))
}

const maxListed = 10

// ListLines names the first few of some lines, as in "lines 3, 8".
func ListLines(lines []int) string {
	if len(lines) == 1 {
		return "line " + strconv.Itoa(lines[0])
	}
	var words []string
	for _, line := range lines[:min(len(lines), maxListed)] {
		words = append(words, strconv.Itoa(line))
	}
	if len(lines) > maxListed {
		words = append(words, "…")
	}
	return "lines " + strings.Join(words, ", ")
}

func isASCII(text []byte) bool {
	return !slices.ContainsFunc(text, func(b byte) bool { return b >= utf8.RuneSelf })
}
