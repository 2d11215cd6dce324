// Package textedit changes the text of a file and keeps its encoding, its byte
// order mark and its line ends. It works on bytes in memory, and opens no file.
package textedit

import (
	"fmt"

	"github.com/toolbatch/toolbatch/internal/text"
)

// MaxBytes bounds a file before and after a change, which holds both in memory.
const MaxBytes = 256 << 20

// Edited is the outcome of [Replace].
type Edited struct {
	Content []byte
	Count   int // of the matches
	Line    int // of the first match
}

// Replace returns the file raw with new in the place of old, which must not be
// empty. Unless all is set, old must occur exactly once.
func Replace(raw []byte, old, new string, all bool) (Edited, error) {
	doc, err := parseDocument(raw)
	if err != nil {
		return Edited{}, err
	}
	if text.Binary(doc.text) {
		return Edited{}, BinaryError(int64(len(raw)))
	}
	done, err := newSubstitution(doc.text, old, new).apply(all)
	if err != nil {
		return Edited{}, err
	}
	done.Content, err = doc.encode(done.Content)
	return done, err
}

// BinaryError is the error for a file of the given size that is not text.
func BinaryError(size int64) error {
	return fmt.Errorf("it is a binary file of %d bytes (or UTF-16 with no byte order mark, or UTF-32), not text", size)
}
