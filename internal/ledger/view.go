package ledger

import (
	"encoding/binary"
	"encoding/json"
	"slices"
	"strings"
)

// A View is a part of a file as a call shows it.
type View struct {
	File
	// Text has one line for each line of the file from First on. Each starts
	// with its number, which is how it is found again in a text that a hook changed.
	Text  string
	First int
	// Cut has, in order, the numbers of the lines that are shown only in part.
	Cut []int
	// ToEnd means that no line follows the last one of Text.
	ToEnd bool

	stamp int64
}

// A placedView says where the lines of a view are in the text of a result.
type placedView struct {
	File
	Stamp int64
	First int
	ToEnd bool
	// Places has two varints for each line: the distance from the end of the last
	// line that was found, and the length. A line that was not found has no length.
	Places []byte
}

// Views returns what text, the final result of the call, shows of files, or nil.
// It is for [Ledger.Commit], perhaps in another process.
func (a *Account) Views(text string) json.RawMessage {
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.shown) == 0 {
		return nil
	}
	placed := make([]placedView, len(a.shown))
	for i, v := range a.shown {
		placed[i] = v.place(text)
	}
	return encodeViews(placed)
}

func (v View) place(text string) placedView {
	p := placedView{File: v.File, Stamp: v.stamp, First: v.First, ToEnd: v.ToEnd, Places: make([]byte, 0, len(v.Text)/16+8)}
	whole := strings.Index(text, v.Text)
	var starts map[string]int
	if whole < 0 {
		starts = lineStarts(text)
	}
	number, offset, previous := v.First, 0, 0
	for line := range strings.Lines(v.Text) {
		start, length := whole+offset, len(strings.TrimSuffix(line, "\n"))
		offset += len(line)
		if whole < 0 {
			start, length = findLine(text, starts, line, number == v.First || offset == len(v.Text))
		}
		if _, cut := slices.BinarySearch(v.Cut, number); cut || start < 0 {
			start, length = previous, 0
		}
		p.Places = binary.AppendVarint(binary.AppendVarint(p.Places, int64(start-previous)), int64(length))
		number, previous = number+1, start+length
	}
	return p
}

// lineStarts returns where each line of text starts, both without the space around it.
func lineStarts(text string) map[string]int {
	starts, offset := make(map[string]int), 0
	for line := range strings.Lines(text) {
		trimmed := strings.TrimSpace(line)
		starts[trimmed] = offset + strings.Index(line, trimmed)
		offset += len(line)
	}
	return starts
}

// findLine returns a start of -1 if text lacks the line. One at the edge of a
// view may share its line with whatever a hook put around the view.
func findLine(text string, starts map[string]int, line string, atEdge bool) (start, length int) {
	line = strings.TrimSpace(line)
	if start, ok := starts[line]; ok {
		return start, len(line)
	}
	if atEdge {
		return strings.Index(text, line), len(line)
	}
	return -1, 0
}

// Commit records that the reader was given text[:head] and text[tail:] of the
// result that views describe, which is all of it if head equals tail. Views that
// are damaged count as not seen.
func (l *Ledger) Commit(views json.RawMessage, head, tail int) {
	for _, p := range decodeViews(views) {
		if validStamp(p.Stamp) {
			l.advance(p.Stamp)
			l.commit(p, head, tail)
		}
	}
}

func (l *Ledger) commit(p placedView, head, tail int) {
	var seen lines
	number, offset := p.First, int64(0)
	for rest := p.Places; len(rest) > 0 && number < end-1; number++ {
		gap, n := binary.Varint(rest)
		length, m := binary.Varint(rest[max(n, 0):])
		if n <= 0 || m <= 0 {
			return
		}
		rest = rest[n+m:]
		start := offset + gap
		offset = start + length
		if length <= 0 || head < tail && offset > int64(head) && start < int64(tail) {
			continue
		}
		next := number + 1
		if p.ToEnd && len(rest) == 0 {
			next = end
		}
		if last := len(seen) - 1; last >= 0 && seen[last][1] == number {
			seen[last][1] = next
		} else if len(seen) < maxSpans {
			seen = append(seen, span{number, next})
		}
	}
	if len(seen) > 0 {
		l.learn(p.File, sighting(p.File, p.Stamp, seen))
	}
}
