package jsonwalk

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"math/bits"
	"strings"
)

// Valid is [json.Valid], and much quicker on text that is mostly long strings,
// such as a file's content. It checks the strings, and has encoding/json check
// what is left once they are emptied.
func Valid(text []byte) bool {
	const worthACopy = 1 << 10
	if len(text) < worthACopy {
		return json.Valid(text)
	}
	var frame []byte
	for {
		before, body, found := bytes.Cut(text, []byte(`"`))
		frame = append(frame, before...)
		if !found {
			return json.Valid(frame)
		}
		rest, ok := skipString(body)
		if !ok {
			return false
		}
		frame, text = append(frame, `""`...), rest
	}
}

// skipString takes what follows an opening quote, and returns what follows the closing one.
func skipString(text []byte) (rest []byte, ok bool) {
	for {
		switch text = text[plainPrefix(text):]; {
		case len(text) > 0 && text[0] == '"':
			return text[1:], true
		case len(text) < 2 || text[0] != '\\':
			return nil, false
		case strings.IndexByte(`"\/bfnrt`, text[1]) >= 0:
			text = text[2:]
		case text[1] == 'u' && len(text) >= 6 && len(bytes.TrimLeft(text[2:6], "0123456789abcdefABCDEF")) == 0:
			text = text[6:]
		default:
			return nil, false
		}
	}
}

// plainPrefix counts the bytes before the first quote, backslash or control
// character. It tests eight at a time: subtracting n from each byte of a word
// sets the high bit of the first one that is below n, and of none before it.
func plainPrefix(text []byte) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	below := func(word, n uint64) uint64 { return (word - n*ones) &^ word & highs }
	i := 0
	for ; i+8 <= len(text); i += 8 {
		word := binary.LittleEndian.Uint64(text[i:])
		if found := below(word, ' ') | below(word^'"'*ones, 1) | below(word^'\\'*ones, 1); found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(text) && text[i] >= ' ' && text[i] != '"' && text[i] != '\\' {
		i++
	}
	return i
}
