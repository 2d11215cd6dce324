package provider

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"
)

// Marshal encodes v as a model would, leaving <, > and & as they are.
func Marshal(v any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}

// escapes matches a surrogate pair, half of one, or an escaped backslash.
var escapes = regexp.MustCompile(`\\u(?i:d[89ab]..)\\u(?i:d[c-f]..)|\\u(?i:d[89a-f]..)|\\\\`)

// wellEncoded replaces what valid JSON may hold but an API's parser refuses:
// bytes that are not UTF-8, and half of a surrogate pair.
func wellEncoded(text string) string {
	text = strings.ToValidUTF8(text, "\ufffd")
	if !strings.Contains(text, `\ud`) && !strings.Contains(text, `\uD`) {
		return text
	}
	return escapes.ReplaceAllStringFunc(text, func(escape string) string {
		if len(escape) == len(`\ud800`) {
			return `\ufffd`
		}
		return escape
	})
}

// Recast copies from into the value that to points at, by way of JSON, and reports
// whether it could. It turns a request's message, even one that a host has stored
// raw, back into a response's.
func Recast(from, to any) bool {
	text, err := json.Marshal(from)
	return err == nil && json.Unmarshal(text, to) == nil
}
