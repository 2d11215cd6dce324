// Package textedit changes the text of a file and keeps its encoding, its byte
// order mark and its line ends. It works on bytes in memory, and opens no file.
package textedit

import (
	"errors"
	"fmt"

	"github.com/toolbatch/toolbatch/tools/internal/save"
)

// MaxBytes bounds a file before and after a change, which holds both in memory.
const MaxBytes = save.MaxBytes

var errGarbled = errors.New("the file is not UTF-8 (it may be Latin-1), so new non-ASCII characters would be garbled; " +
	"write them in ASCII, as escapes if the language has any, or convert the file to UTF-8 first")

// Edited is the outcome of [Replace].
type Edited struct {
	Content []byte
	Count   int // of the matches
	Line    int // of the first match
}

// Replace returns the file raw with new in the place of old, which must not be
// empty. Unless all is set, old must occur exactly once.
func Replace(raw []byte, old, new string, all bool) (Edited, error) {
	doc, err := parseText(raw)
	if err != nil {
		return Edited{}, err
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

func tooLarge(size int64) error {
	return fmt.Errorf("the result would be about %d bytes, over the limit of %d", size, MaxBytes)
}
