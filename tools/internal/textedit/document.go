package textedit

import (
	"bytes"
	"errors"
	"slices"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/toolbatch/toolbatch/internal/text"
)

// byteOrderMarks are those that [text.NewReader] knows.
var byteOrderMarks = map[string]encoding.Encoding{
	"\xef\xbb\xbf": encoding.Nop,
	"\xff\xfe":     unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
	"\xfe\xff":     unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
}

// A document is the text of a file as Read shows it, and the way back to its bytes.
type document struct {
	text     []byte
	mark     []byte
	encoding encoding.Encoding
}

// parseDocument fails unless encoding the text again gives exactly raw.
func parseDocument(raw []byte) (document, error) {
	for mark, enc := range byteOrderMarks {
		body, ok := bytes.CutPrefix(raw, []byte(mark))
		if !ok {
			continue
		}
		decoded, err := enc.NewDecoder().Bytes(body)
		if err != nil {
			return document{}, err
		}
		doc := document{text: decoded, mark: []byte(mark), encoding: enc}
		if again, err := doc.encode(decoded); !text.Binary(decoded) && (err != nil || !bytes.Equal(again, raw)) {
			return document{}, errors.New("it is marked as UTF-16 but is malformed, so an edit would damage other parts of it")
		}
		return doc, nil
	}
	return document{text: raw}, nil
}

func (d document) encode(content []byte) ([]byte, error) {
	if d.mark == nil {
		return content, nil
	}
	body, err := d.encoding.NewEncoder().Bytes(content)
	return slices.Concat(d.mark, body), err
}
