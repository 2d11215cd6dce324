package search

import (
	"bytes"
	"slices"
	"unicode/utf8"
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

// newLine keeps the part of text around focus.
func newLine(number int, text []byte, focus int) Line {
	text = bytes.TrimSuffix(bytes.TrimSuffix(text, []byte{'\n'}), []byte{'\r'})
	const lead = maxShown / 5
	start := runeStart(text, max(0, min(focus-lead, len(text)-maxShown)))
	end := len(text)
	if end-start > maxShown+utf8.UTFMax {
		end = runeStart(text, start+maxShown)
	}
	return Line{Number: number, Text: string(text[start:end]), CutBefore: start, CutAfter: len(text) - end}
}

// runeStart returns where the rune that holds text[at] starts.
func runeStart(text []byte, at int) int {
	for start := at; start > at-utf8.UTFMax && start > 0; start-- {
		if utf8.RuneStart(text[start]) {
			return start
		}
	}
	if at < utf8.UTFMax {
		return 0
	}
	return at // a stray byte, which is a rune of its own
}

// list keeps a line, and ends the listing once this file alone is more than the caller has room for.
func (s *fileScan) list(line Line) {
	if s.listing {
		s.found.Lines = append(s.found.Lines, line)
		s.found.size += len(s.dir) + len(s.name) + len(line.Text) + 1
		s.listing = s.found.size <= s.Keep
	}
}

func (s *fileScan) listMatch(text []byte, focus int) {
	if !s.listing {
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
