// Package text turns the bytes of a file into text, so that Read and Grep agree
// on what a file says and on which files are binary.
package text

import (
	"bytes"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// SniffLen is how many bytes of a file [Binary] looks at. It is git's figure.
const SniffLen = 8000

// NewReader returns the text of r. A byte order mark is dropped, and UTF-16
// that has one becomes UTF-8. All other bytes pass unchanged, valid UTF-8 or
// not, and so do line ends.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// Verbatim reports that [NewReader] is sure to leave a file that starts with
// head as it is, so a caller in a hurry can save the copy.
func Verbatim(head []byte) bool {
	const lowestMarkByte = 0xEF
	return len(head) == 0 || head[0] < lowestMarkByte
}

// Binary reports whether a file is binary: whether it has a NUL among the first
// [SniffLen] bytes that [NewReader] gives for it.
func Binary(decoded []byte) bool {
	return bytes.IndexByte(decoded[:min(len(decoded), SniffLen)], 0) >= 0
}
