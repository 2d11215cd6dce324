package search

import (
	"bytes"
	"unicode/utf8"
)

// A fileScan is one search's pass over one file.
type fileScan struct {
	*run
	tally     *Result
	dir, name string
	found     File
	partial   bool
	notUTF8   bool

	// The state of the listing, while lines are still being kept.
	listing   bool
	room      int    // bytes left of Keep
	number    int    // of the next line
	lineStart int    // found.size before the parts of the latest line
	owed      int    // lines of context still due after the last match
	recent    []Line // context, should the next line match
}

func newFileScan(r *run, tally *Result, dir, name string) fileScan {
	listing := r.Detail == Lines && r.results.hasRoomFor(dir, name)
	return fileScan{run: r, tally: tally, dir: dir, name: name, listing: listing, room: r.Keep, number: 1}
}

func (s *fileScan) wantsMore() bool {
	return (s.Detail != Paths || s.found.Count == 0) && !s.stopped.Load()
}

// feed searches the next piece of the file.
func (s *fileScan) feed(piece []byte, last bool) {
	if s.Regexp.needsUTF8 && !s.notUTF8 && !utf8.Valid(piece) {
		s.notUTF8 = true
		s.tally.NotUTF8.add(Gap{Count: 1, First: s.dir + s.name})
	}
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
		if !sure || s.listing || re.marked != nil {
			start += bytes.LastIndexByte(piece[start:pos], '\n') + 1
		}
		line := piece[start:from]
		sure = sure && re.formFor(line) == nil // the filter knows only ASCII words
		if !sure && (!scan.Admits(line) || !re.match(re.trim(line), &s.stopped)) {
			continue
		}
		s.found.Count++
		if s.listing {
			s.listGap(piece[listed:start], true)
			s.listLine(line, pos-start, sure)
			listed = from
		}
	}
	return piece[listed:]
}

// listLine lists a line that matches. If sure is set, a match is known to be at focus.
func (s *fileScan) listLine(line []byte, focus int, sure bool) {
	if s.PartsOnly || !sure && len(line) > maxShown {
		for start, end := range s.Regexp.matches(s.Regexp.trim(line), &s.stopped) {
			if focus = start; !s.PartsOnly || !s.listing {
				break
			}
			s.listPart(s.number, line[start:end])
		}
	}
	s.listMatch(line, focus)
}

// matchText is matchLines for matches that may span lines. It overwrites data.
func (s *fileScan) matchText(data []byte) (rest []byte) {
	if !s.Regexp.seesCR {
		data = dropCRs(data)
	}
	listed := 0
	for start, end := range s.Regexp.matches(data, &s.stopped) {
		if start == len(data) && (start == 0 || data[start-1] == '\n') {
			break
		}
		if s.Detail == Lines {
			listed = s.listSpan(data, listed, start, end)
		} else if s.found.Count++; !s.wantsMore() {
			break
		}
	}
	return data[listed:]
}

// listSpan lists the lines that the match data[start:end] lies in. The lines before
// listed are done, and it returns where those that are not now start.
func (s *fileScan) listSpan(data []byte, listed, start, end int) int {
	if start > listed {
		gap := bytes.LastIndexByte(data[listed:start], '\n') + 1
		s.listGap(data[listed:listed+gap], true)
		listed += gap
	}
	if start < listed {
		s.listPart(s.number-1, data[start:min(end, listed)])
	}
	for listed < min(max(end, start+1), len(data)) {
		next := lineEnd(data, listed)
		s.found.Count++
		s.listPart(s.number, data[max(start, listed):min(end, next)])
		s.listMatch(data[listed:next], start-listed)
		listed = next
	}
	return listed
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
