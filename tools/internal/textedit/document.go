package textedit

import (
	"bytes"
	"errors"
	"slices"
	"unicode/utf8"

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

// parseText is parseDocument for a file that must not be binary.
func parseText(raw []byte) (document, error) {
	doc, err := parseDocument(raw)
	if err == nil && text.Binary(doc.text) {
		err = BinaryError(int64(len(raw)))
	}
	return doc, err
}

// encode returns the bytes of a file with the document's form and the given text.
func (d document) encode(content []byte) ([]byte, error) {
	// UTF-16 takes two bytes or more for a character, which is known without the work.
	if d.mark != nil && d.encoding != encoding.Nop && len(content) > MaxBytes/2 {
		if least := 2 * int64(utf8.RuneCount(content)); least > MaxBytes {
			return nil, tooLarge(least)
		}
	}
	if d.mark != nil {
		body, err := d.encoding.NewEncoder().Bytes(content)
		if err != nil {
			return nil, err
		}
		content = slices.Concat(d.mark, body)
	}
	if len(content) > MaxBytes {
		return nil, tooLarge(int64(len(content)))
	}
	return content, nil
}

// encodeOnce is encode for a text that may begin with the file's mark, which the
// model saw in a command's output.
func (d document) encodeOnce(content []byte) ([]byte, error) {
	if d.mark != nil && !bytes.HasPrefix(d.text, []byte("\uFEFF")) {
		content = bytes.TrimPrefix(content, []byte("\uFEFF"))
	}
	return d.encode(content)
}
