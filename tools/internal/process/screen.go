package process

import (
	"bytes"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/toolbatch/toolbatch/internal/text"
)

const (
	keptEnd = 16 << 10 // bytes kept from each end of the output
	reach   = 8 << 10  // how far back output can still be overwritten
	maxRows = 100      // how many lines the cursor can move up

	overwrittenNote = "[Text that was overwritten, such as a progress bar's, is left out. Pipe through cat -v to see it.]"
	cutNote         = "bytes of output were cut here. To see them, send the output to a file and Read it.]"
)

// A screen is as much of a terminal as progress bars use. It knows no columns:
// text at the start of a line replaces that line. It never clears as a whole,
// since what a watcher printed before is still of use.
type screen struct {
	head []byte // the start of the output, once that has left text
	cut  int64  // how many bytes are gone between head and text

	text    []byte   // the output up to the end of the cursor's line
	settled int      // text[:settled] is out of reach
	line    int      // where the cursor's line starts in text
	below   [][]byte // the lines under the cursor, the nearest last

	rewound     bool // the cursor is at the start of its line
	returned    bool // by a carriage return, which a newline would keep
	overwritten bool
}

// print takes text with no escape codes.
func (s *screen) print(data []byte) {
	for len(data) > 0 {
		controls := "\r\b"
		if s.rewound || len(s.below) > 0 {
			controls = "\r\b\n"
		}
		run := data[:min(len(data), 512)]
		for _, control := range []byte(controls) {
			if i := bytes.IndexByte(run, control); i >= 0 {
				run = run[:i]
			}
		}
		switch {
		case len(run) > 0:
			if s.rewound {
				s.clearLine()
			}
			s.rewound, s.returned = false, false
			s.add(run)
		case data[0] == '\r':
			s.rewound, s.returned = true, true
		case data[0] == '\b':
			s.backspace()
		default:
			s.newline()
		}
		data = data[max(len(run), 1):]
	}
}

// command carries out the control sequences that redraw lines.
func (s *screen) command(final byte, number int) {
	switch count := max(number, 1); final {
	case 'A', 'F':
		for ; count > 0 && s.up(); count-- {
		}
	case 'B', 'E':
		for ; count > 0 && len(s.below) > 0; count-- {
			s.newline()
		}
	case 'D': // a long way to the left is a common spelling of "to the start"
		s.rewound = s.rewound || count >= len(s.text)-s.line
	case 'G':
		s.rewound = count == 1
	case 'J', 'K':
		if number == 0 && s.rewound || final == 'K' && number != 0 {
			s.clearLine()
		}
		if number == 0 && final == 'J' && len(s.below) > 0 {
			s.below, s.overwritten = nil, true
		}
	}
}

func (s *screen) add(data []byte) {
	if i := bytes.LastIndexByte(data, '\n'); i >= 0 {
		s.line = len(s.text) + i + 1
	}
	s.text = append(s.text, data...)
	s.settled = max(s.settled, len(s.text)-reach)
	if excess := s.settled - keptEnd - 1; excess > 2*keptEnd {
		s.cut += int64(excess)
		if s.head == nil {
			s.head = slices.Clone(s.text[:text.RuneStart(s.text, keptEnd)])
			s.cut -= int64(len(s.head))
		}
		s.text = s.text[:copy(s.text, s.text[excess:])]
		s.settled, s.line = s.settled-excess, max(s.line-excess, 0)
	}
}

func (s *screen) newline() {
	if s.returned {
		s.add([]byte{'\r'})
	}
	s.add([]byte{'\n'})
	s.rewound, s.returned = len(s.below) > 0, false
	if last := len(s.below) - 1; last >= 0 {
		s.add(s.below[last])
		s.below = s.below[:last]
	}
}

func (s *screen) up() bool {
	if s.line <= s.settled || len(s.below) == maxRows {
		return false
	}
	s.below = append(s.below, slices.Clone(s.text[s.line:]))
	s.text = s.text[:s.line-1]
	if len(s.text) > s.settled {
		s.text = bytes.TrimSuffix(s.text, []byte{'\r'})
	}
	from := max(s.settled-1, 0)
	s.line = from + bytes.LastIndexByte(s.text[from:], '\n') + 1
	s.rewound, s.returned = true, false
	return true
}

func (s *screen) clearLine() {
	if s.line >= s.settled && len(s.text) > s.line {
		s.text, s.overwritten = s.text[:s.line], true
	}
}

func (s *screen) backspace() {
	if from := max(s.line, s.settled); !s.rewound && len(s.text) > from {
		_, size := utf8.DecodeLastRune(s.text[from:])
		s.text, s.overwritten = s.text[:len(s.text)-size], true
	}
}

// String returns the output as valid UTF-8, with notes on what is left out.
func (s *screen) String() string {
	head, rest, cut := s.head, slices.Clip(s.text), s.cut
	for _, line := range slices.Backward(s.below) {
		rest = append(append(rest, '\n'), line...)
	}
	if head == nil && len(rest) > 2*keptEnd {
		head = rest[:text.RuneStart(rest, keptEnd)]
		rest = rest[len(head):]
	}
	output := string(rest)
	if head != nil {
		start := len(rest) - keptEnd
		for limit := start + utf8.UTFMax - 1; start < limit && !utf8.RuneStart(rest[start]); {
			start++
		}
		output = fmt.Sprintf("%s\n[%d %s\n%s", head, cut+int64(start), cutNote, rest[start:])
	}
	if s.overwritten {
		output = WithNote(output, overwrittenNote)
	}
	return valid(output)
}

// WithNote returns output and then a note, on a line of its own.
func WithNote(output, note string) string {
	if output != "" && output[len(output)-1] != '\n' {
		output += "\n"
	}
	return output + note
}
