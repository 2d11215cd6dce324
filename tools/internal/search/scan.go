package search

import (
	"bytes"
	"unicode/utf8"

	"github.com/toolbatch/toolbatch/internal/text"
)

// A fileScan is one search's pass over one file.
type fileScan struct {
	*run
	tally     *Result
	dir, name string
	found     File
	partial   bool

	// The state of the listing, while lines are still being kept.
	listing bool
	number  int    // of the next line
	owed    int    // lines of context still due after the last match
	recent  []Line // context, should the next line match
}

func newFileScan(r *run, tally *Result, dir, name string) fileScan {
	listing := r.Detail == Lines && r.results.hasRoomFor(dir, name)
	return fileScan{run: r, tally: tally, dir: dir, name: name, listing: listing, number: 1}
}

func (s *fileScan) wantsMore() bool {
	return (s.Detail != Paths || s.found.Count == 0) && !s.stopped.Load()
}

// feed searches the next piece of the file.
func (s *fileScan) feed(piece []byte, last bool) {
	var rest []byte
	if s.Regexp.multiline {
		if !last {
			s.notePartial()
		}
		rest = s.matchText(piece)
	} else {
		rest = s.matchLines(piece)
	}
	s.listGap(rest, !last)
}

// matchLines finds the lines that match, and returns what follows the last.
func (s *fileScan) matchLines(piece []byte) (rest []byte) {
	re, listed := s.Regexp, 0
	scan := re.filter.Scan(piece)
	for from := 0; s.wantsMore(); {
		pos, sure := scan.Next(from)
		if pos < 0 {
			break
		}
		start := from
		from = lineEnd(piece, pos)
		if !sure || s.listing {
			start += bytes.LastIndexByte(piece[start:pos], '\n') + 1
		}
		if line := piece[start:from]; !sure && (!scan.Admits(line) || !re.match(re.trim(line), &s.stopped)) {
			continue
		}
		s.found.Count++
		if s.listing {
			focus := pos - start
			if !sure && from-start > maxShown {
				focus, _, _ = re.find(re.trim(piece[start:from]), 0, &s.stopped)
			}
			s.listGap(piece[listed:start], true)
			s.listMatch(piece[start:from], focus)
			listed = from
		}
	}
	return piece[listed:]
}

// matchText is matchLines for matches that may span lines. It overwrites data.
func (s *fileScan) matchText(data []byte) (rest []byte) {
	re := s.Regexp
	if !re.seesCR {
		data = dropCRs(data)
	}
	scan := re.filter.Scan(data)
	listed, lastEnd := 0, -1
	for from := 0; len(data) > 0 && from <= len(data) && s.wantsMore(); {
		earliest := scan.Earliest(from)
		if earliest < 0 {
			break
		}
		if earliest < len(data) {
			from = max(from, text.RuneStart(data, earliest))
		}
		start, end, ok := re.find(data, from, &s.stopped)
		if !ok || start == len(data) && data[start-1] == '\n' {
			break
		}
		// Empty matches are taken as regexp's FindAll takes them.
		if from = end; start == end {
			_, width := utf8.DecodeRune(data[end:])
			from += max(width, 1)
		}
		if end == lastEnd {
			continue
		}
		lastEnd = end
		if s.Detail != Lines {
			s.found.Count++
			continue
		}
		if start > listed {
			gap := bytes.LastIndexByte(data[listed:start], '\n') + 1
			s.listGap(data[listed:listed+gap], true)
			listed += gap
		}
		for listed < min(max(end, start+1), len(data)) {
			next := lineEnd(data, listed)
			s.found.Count++
			s.listMatch(data[listed:next], start-listed)
			listed = next
		}
	}
	return data[listed:]
}

// lineEnd returns where the line after the one at pos starts.
func lineEnd(text []byte, pos int) int {
	if n := bytes.IndexByte(text[pos:], '\n'); n >= 0 {
		return pos + n + 1
	}
	return len(text)
}

// dropCRs turns CRLF into LF, in place.
func dropCRs(text []byte) []byte {
	if bytes.IndexByte(text, '\r') < 0 {
		return text
	}
	out := text[:0]
	for {
		at := bytes.Index(text, []byte("\r\n"))
		if at < 0 {
			return append(out, text...)
		}
		out, text = append(out, text[:at]...), text[at+1:]
	}
}

// skipLine accounts for a line too long to hold.
func (s *fileScan) skipLine() {
	if s.wantsMore() {
		s.notePartial()
	}
	s.number, s.owed, s.recent = s.number+1, max(s.owed-1, 0), nil
}

func (s *fileScan) notePartial() {
	if !s.partial {
		s.partial = true
		s.tally.Partial.add(Gap{Count: 1, First: s.dir + s.name})
	}
}
