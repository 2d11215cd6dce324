package textedit

import (
	"bytes"
	"slices"
)

// A strictness says which differences between two lines count.
type strictness int

const (
	exact      strictness = iota
	anyEnding             // white space at the end does not
	loose                 // nor do indentation and typography
	strictures            // the number of these
)

// A match is the lines of the file at which a search ended.
type match struct {
	span
	strictness strictness
}

// A finder searches a text for runs of whole lines. The text ends with a line end.
type finder struct {
	text   []byte
	starts []int32 // of each line, and then the text's length
	views  [strictures]*view
	folder *folder
	// spare is how many more bytes may be searched in vain. A search that succeeds
	// moves on through the text, so only the others could make the time quadratic.
	spare int64
}

// A view is the text as one strictness sees it: a line feed before each line's key, and one at the end.
type view struct {
	text   []byte
	starts []int32 // of the line feeds
}

func newFinder(text []byte) *finder {
	f := &finder{text: text, starts: make([]int32, 1, bytes.Count(text, lf)+1), spare: 4 * MaxBytes}
	for line := range bytes.Lines(text) {
		f.starts = append(f.starts, f.starts[len(f.starts)-1]+int32(len(line)))
	}
	return f
}

func (f *finder) count() int          { return len(f.starts) - 1 }
func (f *finder) offset(line int) int { return int(f.starts[line]) }
func (f *finder) line(i int) []byte   { return f.text[f.starts[i]:f.starts[i+1]] }
func (f *finder) exhausted() bool     { return f.spare < 0 }

// key appends to out what counts of a line.
func (f *finder) key(out, line []byte, s strictness) []byte {
	line, _ = cutEnd(line)
	switch s {
	case exact:
		return append(out, line...)
	case anyEnding:
		return append(out, bytes.TrimRight(line, " \t\r")...)
	}
	if f.folder == nil {
		f.folder = newFolder(typography)
	}
	start := len(out)
	out = f.folder.append(out, line)
	return append(out[:start], bytes.TrimSpace(out[start:])...)
}

func (f *finder) view(s strictness) *view {
	if f.views[s] == nil {
		v := &view{text: append(make([]byte, 0, len(f.text)+1), '\n'), starts: make([]int32, 1, len(f.starts))}
		for i := range f.count() {
			v.text = append(f.key(v.text, f.line(i), s), '\n')
			v.starts = append(v.starts, int32(len(v.text)-1))
		}
		f.views[s] = v
	}
	return f.views[s]
}

// index returns the line in which pattern first begins, from the given line on.
func (f *finder) index(s strictness, pattern []byte, from int) (line int, ok bool) {
	v := f.view(s)
	start := int(v.starts[min(from, f.count())])
	at := bytes.Index(v.text[start:], pattern)
	if at < 0 {
		f.spare -= int64(len(v.text) - start)
		return 0, false
	}
	line, atStart := slices.BinarySearch(v.starts, int32(start+at))
	if !atStart {
		line--
	}
	return line, true
}

// find returns the first place of lines from the given line on, at the highest strictness that has one.
func (f *finder) find(lines [][]byte, from int) (match, bool) {
	for s := range strictures {
		pattern := []byte("\n")
		for _, line := range lines {
			pattern = append(f.key(pattern, line, s), '\n')
		}
		if at, ok := f.index(s, pattern, from); ok {
			return match{span{at, at + len(lines)}, s}, true
		}
	}
	return match{}, false
}

// findPart returns the first line, from the given one on, in which part begins.
// It must not begin with a line feed.
func (f *finder) findPart(part string, from int) (line int, ok bool) {
	return f.index(exact, []byte(part), from)
}

// passed reports whether part occurs above the given line.
func (f *finder) passed(part string, line int) bool {
	f.spare -= int64(f.starts[line])
	return bytes.Contains(f.text[:f.starts[line]], []byte(part))
}

// isOnly reports whether the lines of m occur nowhere further down.
func (f *finder) isOnly(m match) bool {
	v := f.view(m.strictness)
	_, again := f.index(m.strictness, v.text[v.starts[m.start]:v.starts[m.end]+1], m.start+1)
	return !again
}
