// Package jsonwalk steps through JSON text without decoding it.
//
// encoding/json hides a repeated name, and its token stream copies and decodes
// a file's whole content only to step over it.
package jsonwalk

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"strings"
	"unicode/utf8"
)

// Space holds the bytes that JSON allows between tokens.
const Space = " \t\r\n"

// Arguments checks that a call's arguments are a JSON object, and returns its
// text. Blank text and null count as an empty object. The error is worded for a model.
func Arguments(args []byte) (object []byte, err error) {
	args = bytes.Trim(args, Space)
	switch {
	case len(args) == 0 || string(args) == "null":
		return []byte("{}"), nil
	case !Valid(args):
		return nil, fmt.Errorf("the arguments are not valid JSON: %w", json.Unmarshal(args, new(json.RawMessage)))
	case args[0] != '{':
		return nil, errors.New("the arguments must be a JSON object")
	}
	return args, nil
}

// Members yields the decoded name and the raw value of each member of a valid
// JSON object, in order, repeated names included. Both may point into object.
func Members(object []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(name, value []byte) bool) {
		c := Cursor{Text: object}
		for c.Enter(); c.More(); {
			name := unquote(c.Take())
			if !yield(name, c.Take()) {
				return
			}
		}
	}
}

// A Cursor steps through Text, which must be valid JSON.
type Cursor struct {
	Text []byte
	At   int // the offset of the next byte to look at
}

// Peek moves to the next token and returns its first byte.
func (c *Cursor) Peek() byte {
	for strings.IndexByte(",:"+Space, c.Text[c.At]) >= 0 {
		c.At++
	}
	return c.Text[c.At]
}

// Enter steps into the object or array that comes next.
func (c *Cursor) Enter() {
	c.Peek()
	c.At++
}

// More reports whether the open object or array goes on, and leaves it if not.
func (c *Cursor) More() bool {
	if next := c.Peek(); next != '}' && next != ']' {
		return true
	}
	c.At++
	return false
}

// Take steps over the next name or value, and returns it as it is written.
func (c *Cursor) Take() []byte {
	first := c.Peek()
	start := c.At
	c.At++
	switch first {
	case '{', '[':
		for c.More() {
			c.Take()
		}
	case '"':
		// A quote ends the string unless an odd number of backslashes precedes it.
		for escaped := true; escaped; {
			c.At += bytes.IndexByte(c.Text[c.At:], '"') + 1
			inside := c.Text[start : c.At-1]
			escaped = (len(inside)-len(bytes.TrimRight(inside, `\`)))%2 == 1
		}
	default:
		for c.At < len(c.Text) && strings.IndexByte(",]}"+Space, c.Text[c.At]) < 0 {
			c.At++
		}
	}
	return c.Text[start:c.At]
}

// Unquote decodes a valid JSON string as encoding/json does.
func Unquote(quoted []byte) string { return string(unquote(quoted)) }

func unquote(quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 && utf8.Valid(quoted) {
		return quoted[1 : len(quoted)-1]
	}
	var text string
	_ = json.Unmarshal(quoted, &text) // cannot fail on a valid string
	return []byte(text)
}
