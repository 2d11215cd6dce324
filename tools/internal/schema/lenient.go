package schema

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/toolbatch/toolbatch/internal/jsonwalk"
)

// lookUp returns the property that key stands for, or "". It guesses no names, such
// as filePath, since a host's permission check that reads the arguments would miss them.
func (c *checker) lookUp(s *jsonschema.Schema, key string) (name string, alias bool) {
	if s.Properties[key] != nil {
		return key, false
	}
	sameCase := func(name string) bool { return strings.EqualFold(key, name) }
	if i := slices.IndexFunc(s.PropertyOrder, sameCase); i >= 0 {
		return s.PropertyOrder[i], false
	}
	for _, name := range s.PropertyOrder {
		if slices.ContainsFunc(c.aliases[s.Properties[name]], sameCase) {
			return name, true
		}
	}
	return "", false
}

// leftOut reports whether the next value says that an argument is not given. Models
// that fill in every argument send null, or "" even where it cannot be the value.
func (c *checker) leftOut(s *jsonschema.Schema, name string) bool {
	if c.Peek() == 'n' {
		return true
	}
	if !bytes.HasPrefix(c.Text[c.At:], []byte(`""`)) {
		return false
	}
	property := s.Properties[name]
	return property == nil || property.Type != "" && property.Type != "string" ||
		property.Enum != nil && !slices.Contains(property.Enum, "") && !slices.Contains(s.Required, name)
}

// otherType takes a value that is not of the type of s, if its meaning is certain.
func (c *checker) otherType(s *jsonschema.Schema, path string) {
	raw := c.Take()
	meant := meaning(s, raw)
	if meant == nil {
		c.fail("argument %q must be %s, not %s", path, withArticle(s.Type), withArticle(typeAt(raw[0])))
		return
	}
	if tooManyItems(meant) {
		c.fail("%v", errTooManyItems)
		return
	}
	inner := checker{Cursor: jsonwalk.Cursor{Text: meant}, aliases: c.aliases, problems: c.problems}
	inner.value(s, path)
	c.problems = inner.problems
	c.replace(c.At-len(raw), c.At, string(inner.result()))
}

// meaning returns the JSON of the type of s that the string raw stands for, or nil.
func meaning(s *jsonschema.Schema, raw []byte) []byte {
	if raw[0] != '"' {
		return nil
	}
	given := jsonwalk.Unquote(raw)
	text := []byte(strings.Trim(given, jsonwalk.Space))
	if s.Type == "boolean" {
		text = bytes.ToLower(text)
	}
	if json.Valid(text) {
		if got := typeAt(text[0]); got == s.Type || got == "number" && s.Type == "integer" {
			return text
		}
	}
	// A string with a separator in it could be one item or several.
	if s.Type == "array" && s.Items.Type == "string" && given != "null" && !strings.ContainsAny(given, ",;["+jsonwalk.Space) {
		return slices.Concat([]byte("["), raw, []byte("]"))
	}
	return nil
}
