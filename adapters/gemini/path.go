package geminibatch

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

const maxDepth = 200

// A step of a path is an index, or a key if the index is negative.
type step struct {
	key   string
	index int
}

var errPath = errors.New("is not a JSON path to one value")

// parsePath reads the part of RFC 9535 that names one value: $.a[0]['b c'].
func parsePath(path string) ([]step, error) {
	rest, ok := strings.CutPrefix(path, "$")
	var steps []step
	for ok && rest != "" {
		if len(steps) == maxDepth {
			return nil, fmt.Errorf("is nested deeper than the limit of %d", maxDepth)
		}
		s := step{index: -1}
		switch {
		case rest[0] == '.':
			end := strings.IndexAny(rest[1:], ".[") + 1
			if end == 0 {
				end = len(rest)
			}
			s.key, rest, ok = rest[1:end], rest[end:], end > 1
		case strings.HasPrefix(rest, "['") || strings.HasPrefix(rest, `["`):
			s.key, rest, ok = cutQuoted(rest[2:], rest[1])
		default:
			digits, after, closed := strings.Cut(rest[1:], "]")
			index, err := strconv.ParseUint(digits, 10, 31)
			s.index, rest, ok = int(index), after, rest[0] == '[' && closed && err == nil
		}
		steps = append(steps, s)
	}
	if !ok || len(steps) == 0 {
		return nil, errPath
	}
	return steps, nil
}

// cutQuoted splits text after the quote and the bracket that end a key. Its
// escapes are those of JSON, apart from the quotes.
func cutQuoted(text string, quote byte) (key, rest string, ok bool) {
	literal := []byte{'"'}
	for i := 0; i+1 < len(text); i++ {
		switch c := text[i]; c {
		case quote:
			err := json.Unmarshal(append(literal, '"'), &key)
			return key, text[i+2:], err == nil && text[i+1] == ']'
		case '"':
			literal = append(literal, '\\', c)
		case '\\':
			if i++; text[i] != '\'' {
				literal = append(literal, c)
			}
			fallthrough
		default:
			literal = append(literal, text[i])
		}
	}
	return "", "", false
}
