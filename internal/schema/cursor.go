package schema

import (
	"bytes"
	"encoding/json"
	"strings"
	"unicode/utf8"
)

const space = " \t\r\n"

// A cursor steps through valid JSON. The token stream of encoding/json would
// copy and decode a file's whole content only to step over it.
type cursor struct {
	text []byte
	at   int
	// mended is text[:copied] with replacements, and nil if there are none.
	mended []byte
	copied int
}

// peek moves to the next token and returns its first byte.
func (c *cursor) peek() byte {
	for strings.IndexByte(",:"+space, c.text[c.at]) >= 0 {
		c.at++
	}
	return c.text[c.at]
}

// more reports whether the open object or array goes on, and leaves it if not.
func (c *cursor) more() bool {
	if next := c.peek(); next != '}' && next != ']' {
		return true
	}
	c.at++
	return false
}

// take steps over the next name or value, and returns it.
func (c *cursor) take() []byte {
	first := c.peek()
	start := c.at
	c.at++
	switch first {
	case '{', '[':
		for c.more() {
			c.take()
		}
	case '"':
		for escaped := true; escaped; {
			c.at += bytes.IndexByte(c.text[c.at:], '"') + 1
			inside := c.text[start : c.at-1]
			escaped = (len(inside)-len(bytes.TrimRight(inside, `\`)))%2 == 1
		}
	default:
		c.at += bytes.IndexAny(c.text[c.at:], ",]}"+space)
	}
	return c.text[start:c.at]
}

// replace puts with in the place of text[start:end]. Calls must come in order.
func (c *cursor) replace(start, end int, with string) {
	c.mended = append(append(c.mended, c.text[c.copied:start]...), with...)
	c.copied = end
}

func unquote(quoted []byte) (text string) {
	if utf8.Valid(quoted) && !bytes.ContainsRune(quoted, '\\') {
		return string(quoted[1 : len(quoted)-1])
	}
	_ = json.Unmarshal(quoted, &text) // the syntax was checked
	return text
}
