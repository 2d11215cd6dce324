package search

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"github.com/toolbatch/toolbatch/internal/text"
)

// maxShown is the most that is kept of one line.
const maxShown = 500

// A Line is a line that matches, or context for one.
type Line struct {
	Number int
	Match  bool
	// Text has no line end, and is the file's own bytes, valid UTF-8 or not.
	Text string
	// CutBefore and CutAfter are the bytes of a long line that Text leaves out.
	CutBefore, CutAfter int
}

// newLine keeps the part of data around focus.
func newLine(number int, data []byte, focus int) Line {
	data = bytes.TrimSuffix(bytes.TrimSuffix(data, []byte{'\n'}), []byte{'\r'})
	const lead = maxShown / 5
	start := text.RuneStart(data, max(0, min(focus-lead, len(data)-maxShown)))
	end := len(data)
	if end-start > maxShown+utf8.UTFMax {
		end = text.RuneStart(data, start+maxShown)
	}
	return Line{Number: number, Text: string(data[start:end]), CutBefore: start, CutAfter: len(data) - end}
}

// list keeps a line, and ends the listing once this file alone is more than the caller has room for.
func (s *fileScan) list(line Line) {
	if !s.listing {
		return
	}
	size := len(s.dir) + len(s.name) + len(line.Text) + 1
	s.found.Lines, s.found.size = append(s.found.Lines, line), s.found.size+size
	if s.found.Count > s.Skip {
		s.room -= size
	}
	s.listing = s.room >= 0
}

// listPart lists what a match holds of one line, if the query is for parts.
func (s *fileScan) listPart(number int, part []byte) {
	if !s.PartsOnly || !s.listing || len(part) == 0 {
		return
	}
	if !s.lastListedIs(number) {
		s.lineStart = s.found.size
	}
	// More of one line could not be shown, even at the start of a page.
	if s.found.size-s.lineStart <= s.Keep {
		line := newLine(number, part, 0)
		line.Match = true
		s.list(line)
	}
}

func (s *fileScan) lastListedIs(number int) bool {
	n := len(s.found.Lines)
	return n > 0 && s.found.Lines[n-1].Number == number
}

func (s *fileScan) listMatch(text []byte, focus int) {
	if !s.listing {
		return
	}
	if s.PartsOnly {
		// A line whose matches are all empty is listed too, so that every line that counts is.
		if !s.lastListedIs(s.number) {
			s.list(Line{Number: s.number, Match: true})
		}
		s.number++
		return
	}
	for _, line := range s.recent {
		s.list(line)
	}
	line := newLine(s.number, text, focus)
	line.Match = true
	s.list(line)
	s.number, s.owed, s.recent = s.number+1, s.After, s.recent[:0]
}

// listGap takes the context from lines that do not match.
func (s *fileScan) listGap(gap []byte, moreFollows bool) {
	for ; s.listing && s.owed > 0 && len(gap) > 0; s.owed-- {
		end := lineEnd(gap, 0)
		s.list(newLine(s.number, gap[:end], 0))
		s.number, gap = s.number+1, gap[end:]
	}
	if !s.listing || !moreFollows {
		return
	}
	s.number += bytes.Count(gap, []byte{'\n'})
	older := len(s.recent)
	for back := 1; back <= s.Before && len(gap) > 0; back++ {
		start := bytes.LastIndexByte(gap[:len(gap)-1], '\n') + 1
		s.recent = append(s.recent, newLine(s.number-back, gap[start:], 0))
		gap = gap[:start]
	}
	slices.Reverse(s.recent[older:])
	s.recent = slices.Delete(s.recent, 0, max(0, len(s.recent)-s.Before))
}
