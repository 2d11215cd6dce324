package process

import "bytes"

const (
	escape = 0x1b
	bell   = 0x07
	// maxSequence bounds what an escape in binary output can swallow. A newline ends one too.
	maxSequence = 4 << 10
)

type decoderState uint8

const (
	inText    decoderState = iota
	inEscape               // after ESC
	inShort                // ESC and intermediate bytes, as in ESC ( B
	inControl              // ESC [ and parameters, as in a colour
	inString               // ESC ] and the like, as in a title or a link
)

// A decoder splits terminal output into text and the escape sequences of ECMA-48.
type decoder struct {
	state  decoderState
	length int // of the sequence so far
	number int // the parameter of a control sequence
}

// decode gives command the last byte and the parameter of each control sequence,
// and print the text between sequences.
func (d *decoder) decode(data []byte, command func(final byte, number int), print func([]byte)) {
	for len(data) > 0 {
		switch {
		case data[0] == escape:
			*d = decoder{state: inEscape}
			data = data[1:]
		case d.state == inText:
			end := bytes.IndexByte(data, escape)
			if end < 0 {
				end = len(data)
			}
			print(data[:end])
			data = data[end:]
		case d.consume(data[0], command):
			data = data[1:]
		default:
			d.state = inText
		}
	}
}

// consume reports whether b is part of the sequence.
func (d *decoder) consume(b byte, command func(final byte, number int)) bool {
	d.length++
	switch {
	case d.length > maxSequence || b == '\n':
		return false
	case d.state == inString:
		if b == bell {
			d.state = inText
		}
	case b < ' ' || b > '~':
		return false
	case d.state == inControl && b >= '@':
		d.state = inText
		command(b, d.number)
	case d.state == inControl:
		if '0' <= b && b <= '9' {
			d.number = min(10*d.number+int(b-'0'), reach)
		}
	case d.state == inEscape && b == '[':
		d.state = inControl
	case d.state == inEscape && (b == ']' || b == 'P' || b == 'X' || b == '^' || b == '_'):
		d.state = inString
	case b < '0':
		d.state = inShort
	default:
		d.state = inText
	}
	return true
}
