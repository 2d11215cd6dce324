package textedit

import (
	"bytes"
	"fmt"
	"slices"
	"unicode/utf8"
)

// A Hunk changes one place in a file, which is found by its lines and not by number.
type Hunk struct {
	// Anchors are lines on the way to the place, such as a class and then its method.
	Anchors []string
	// Lines have no line end, and start with a space if they stay, "-" if they go, and "+" if they are new.
	Lines []string
	AtEnd bool // the place is the end of the file
}

// Patched is the outcome of [Patch].
type Patched struct {
	Content []byte
	Lines   []int  // where each hunk begins in the old file
	Note    string // about the first hunk that did not match exactly
}

// Patch applies hunks to the file raw. Each goes to the first place that it fits
// after the one before. Lines that stay keep their bytes, new lines end as their
// neighbors do, and a missing final line end stays missing.
func Patch(raw []byte, hunks []Hunk) (Patched, error) {
	doc, err := parseText(raw)
	if err != nil {
		return Patched{}, err
	}
	if slices.ContainsFunc(hunks, Hunk.addsNonASCII) && !utf8.Valid(doc.text) {
		return Patched{}, errGarbled
	}
	body, unended := withFinalEnd(doc.text)
	p := patcher{finder: newFinder(body), out: make([]byte, 0, len(body)+len(body)/16)}
	var done Patched
	for i, hunk := range hunks {
		// Some clients would put such lines here, and others at the end.
		if hunk.unplaced() && i+1 < len(hunks) && !hunks[i+1].unplaced() {
			return Patched{}, fmt.Errorf("hunk %d has no context; add the lines next to its place", i+1)
		}
		at, err := p.locate(hunk)
		if err != nil {
			return Patched{}, fmt.Errorf("hunk %d %w", i+1, err)
		}
		if done.Note == "" && at.strictness != exact {
			done.Note = fmt.Sprintf("Hunk %d was applied although %s", i+1, p.describe(at, hunk))
		}
		done.Lines = append(done.Lines, at.start+1)
		p.apply(hunk, at.span)
	}
	p.copyTo(p.count())
	if unended {
		p.out, _ = cutEnd(p.out)
	}
	done.Content, err = doc.encodeOnce(p.out)
	return done, err
}

func (h Hunk) addsNonASCII() bool {
	return slices.ContainsFunc(h.Lines, func(line string) bool { return line[0] == '+' && !isASCII([]byte(line)) })
}

func (h Hunk) unplaced() bool { return len(h.Anchors) == 0 && len(h.oldLines()) == 0 }

// oldLines returns the lines that the hunk expects in the file.
func (h Hunk) oldLines() (lines [][]byte) {
	for _, line := range h.Lines {
		if line[0] != '+' {
			lines = append(lines, []byte(line[1:]))
		}
	}
	return lines
}

// withFinalEnd gives the last line the end of the one before, if it has none.
func withFinalEnd(text []byte) (whole []byte, added bool) {
	switch {
	case len(text) == 0 || bytes.HasSuffix(text, lf):
		return text, false
	// A last CR is text, and must not become part of the line end.
	case bytes.HasSuffix(text[:bytes.LastIndexByte(text, '\n')+1], crlf) || bytes.HasSuffix(text, crlf[:1]):
		return slices.Concat(text, crlf), true
	}
	return slices.Concat(text, lf), true
}

// A patcher builds the new text from the top.
type patcher struct {
	*finder
	out    []byte
	copied int // the old lines that out accounts for
	next   int // the line after the last hunk, with its context
}

func (p *patcher) copyTo(line int) {
	p.out = append(p.out, p.text[p.starts[p.copied]:p.starts[line]]...)
	p.copied = line
}

// apply carries out a hunk whose old lines are at place.
func (p *patcher) apply(hunk Hunk, place span) {
	at := place.start
	replaced := at // the line whose end the next new one takes, if it has gone
	for _, line := range hunk.Lines {
		switch {
		case line[0] == '+':
			p.copyTo(at)
			p.out = append(append(p.out, line[1:]...), p.endOf(min(replaced, at-1))...)
			replaced++
		case at == place.end: // a blank line that stood for the end of the file
		case line[0] == '-':
			p.copyTo(at)
			replaced = min(replaced, at)
			at++
			p.copied = at
		default:
			at++
			replaced = at
		}
	}
	p.next = place.end
}

// endOf returns the end of an old line, or of the nearest one.
func (p *patcher) endOf(line int) []byte {
	if p.count() == 0 {
		return lf
	}
	_, end := cutEnd(p.line(max(line, 0)))
	return end
}
