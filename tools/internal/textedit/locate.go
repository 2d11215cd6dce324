package textedit

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
)

// locate finds the old lines of a hunk. Its error reads on from "hunk 1".
func (p *patcher) locate(hunk Hunk) (match, error) {
	if p.exhausted() {
		return match{}, errors.New("follows too many others that did not match exactly; copy the file's lines exactly, or send fewer hunks at once")
	}
	from, lost := p.follow(hunk.Anchors)
	old := hunk.oldLines()
	// Blank lines at the end may only set the hunk apart from the next, or stand for the file's last line end.
	trimmed := old
	for len(trimmed) > 0 && len(trimmed[len(trimmed)-1]) == 0 {
		trimmed = trimmed[:len(trimmed)-1]
	}
	tries := [][][]byte{old}
	if len(trimmed) > 0 && len(trimmed) < len(old) {
		tries = append(tries, trimmed)
	}
	if len(old) > 0 {
		if m, ok := p.findAny(tries, from, hunk.AtEnd); ok && (lost == "" || p.isOnly(m)) {
			return m, nil
		}
	}
	if len(trimmed) == 0 {
		return p.insertion(hunk, from, lost)
	}
	// An anchor may have led too far, or the context may overlap that of the last hunk.
	m, ok := p.findAny(tries, p.copied, false)
	switch {
	case !ok:
		return match{}, fmt.Errorf("was not found; %s", p.whyMissing(trimmed))
	case p.isOnly(m):
		return m, nil
	}
	return match{}, fmt.Errorf("fits at line %d and further down, but not after a line like its @@ line; correct that, or add context", m.start+1)
}

// follow returns the line that the anchors lead to, and the last one that is not in the file.
func (p *patcher) follow(anchors []string) (line int, lost string) {
	line = p.next
	for i, anchor := range anchors {
		if p.exhausted() {
			return line, anchor
		}
		from := line + min(i, 1)
		if m, ok := p.find([][]byte{[]byte(anchor)}, from); ok {
			line = m.start
		} else if at, ok := p.findPart(strings.TrimSpace(anchor), from); ok {
			line = at
		} else if !p.passed(strings.TrimSpace(anchor), line) {
			lost = anchor
		}
	}
	return line, lost
}

// insertion places a hunk that has only new lines: after its anchor, or else at the end.
func (p *patcher) insertion(hunk Hunk, anchor int, lost string) (match, error) {
	if len(hunk.Anchors) == 0 || hunk.AtEnd {
		return match{span: span{p.count(), p.count()}}, nil
	}
	last := []byte(hunk.Anchors[len(hunk.Anchors)-1])
	if lost != "" || anchor == p.count() || !bytes.Contains(p.key(nil, p.line(anchor), loose), p.key(nil, last, loose)) {
		return match{}, fmt.Errorf("has no context, and its @@ line was not found; %s", p.whyMissing([][]byte{last}))
	}
	return match{span: span{anchor + 1, anchor + 1}}, nil
}

func (p *patcher) findAny(tries [][][]byte, from int, atEnd bool) (match, bool) {
	for _, lines := range tries {
		if end := p.count() - len(lines); atEnd && end >= from {
			if m, ok := p.find(lines, end); ok {
				return m, true
			}
		}
	}
	for _, lines := range tries {
		if m, ok := p.find(lines, from); ok {
			return m, true
		}
	}
	return match{}, false
}

func (p *patcher) whyMissing(lines [][]byte) string {
	if m, ok := p.find(lines, 0); ok {
		return fmt.Sprintf("it fits at line %d, which an earlier hunk has passed; put the hunks in the order of the file, and merge those that overlap", m.start+1)
	}
	want := bytes.Join(lines, lf)
	if p.count() == 1 && bytes.ContainsRune(bytes.TrimSpace(p.text), '\r') {
		return loneCRAdvice
	}
	core := bytes.Trim(want, "\n")
	if line, ok := p.findPart(string(core), 0); ok && len(core) > 0 && !p.hasWhole(core, line) {
		part := span{p.offset(line), p.offset(line+bytes.Count(core, lf)+1) - 1}
		return "it has only part of a line, and must have all of it. " + quote(p.text, part, part.start)
	}
	return whyMissing(p.text, want)
}

// hasWhole reports whether the lines of core are those of the file from the given one on.
func (p *patcher) hasWhole(core []byte, line int) bool {
	m, ok := p.find(bytes.Split(core, lf), line)
	return ok && m.start == line
}

// describe says how a hunk differs from the lines that it matched loosely.
func (p *patcher) describe(m match, hunk Hunk) string {
	lines := p.text[p.offset(m.start):p.offset(m.end)]
	start := p.offset(m.end) - len(bytes.TrimLeft(lines, " \t\r\n"))
	alike := span{start, start + len(bytes.TrimRight(p.text[start:p.offset(m.end)], " \t\r\n"))}
	return describe(p.text, alike, append(bytes.Join(hunk.oldLines()[:m.end-m.start], lf), '\n'))
}
