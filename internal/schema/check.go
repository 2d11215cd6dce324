package schema

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/google/jsonschema-go/jsonschema"
)

const maxProblems = 5

// A checker compares JSON with the keywords that [For] emits, and respells what
// is valid but would confuse encoding/json. The validator of jsonschema-go
// cannot see a repeated name, and its messages are for programmers.
type checker struct {
	cursor
	aliases  aliases
	problems []string
}

func (c *checker) fail(format string, args ...any) {
	if len(c.problems) < maxProblems {
		c.problems = append(c.problems, fmt.Sprintf(format, args...))
	}
}

func (c *checker) value(s *jsonschema.Schema, path string) {
	switch got := typeAt(c.peek()); {
	case s.Type == "":
		c.take()
	case got == "number" && (s.Type == got || s.Type == "integer"):
		c.number(s, path)
	case got != s.Type:
		c.fail("argument %q must be %s, not %s", path, withArticle(s.Type), withArticle(got))
		c.take()
	case got == "string":
		c.string(s, path)
	case got == "array":
		c.array(s, path)
	case got == "object" && s.Properties == nil:
		c.mapping(s, path)
	case got == "object":
		c.object(s, path)
	default:
		c.take()
	}
}

func (c *checker) number(s *jsonschema.Schema, path string) {
	raw := c.take()
	n, _ := strconv.ParseFloat(string(raw), 64) // out of range gives an infinity
	switch {
	case s.Minimum != nil && n < *s.Minimum:
		c.fail("argument %q must be at least %s", path, decimal(*s.Minimum))
	case s.Maximum != nil && n > *s.Maximum:
		c.fail("argument %q must be at most %s", path, decimal(*s.Maximum))
	case math.IsInf(n, 0):
		c.fail("argument %q is too large", path)
	case s.Type != "integer":
	case n != math.Trunc(n):
		c.fail("argument %q must be a whole number", path)
	case !bytes.ContainsAny(raw, ".eE"):
	case math.Abs(n) >= 1<<53: // n may have been rounded
		c.fail("argument %q is too large to be written with a point or an exponent", path)
	default:
		c.replace(c.at-len(raw), c.at, decimal(n))
	}
}

func (c *checker) string(s *jsonschema.Schema, path string) {
	raw := c.take()
	switch {
	case s.Enum != nil && !slices.Contains(s.Enum, any(unquote(raw))):
		c.fail("argument %q must be one of %q", path, s.Enum)
	case s.MinLength == nil || *s.MinLength <= 0:
	case len(raw) == len(`""`):
		c.fail("argument %q must not be empty", path)
	case *s.MinLength > 1 && utf8.RuneCountInString(unquote(raw)) < *s.MinLength:
		c.fail("argument %q must have at least %d characters", path, *s.MinLength)
	}
}

func (c *checker) array(s *jsonschema.Schema, path string) {
	count := 0
	for c.at++; c.more(); count++ {
		c.value(s.Items, path+"["+strconv.Itoa(count)+"]")
	}
	if s.MaxItems != nil && count != *s.MaxItems {
		c.fail("argument %q must have exactly %d items", path, *s.MaxItems)
	}
}

func (c *checker) mapping(s *jsonschema.Schema, path string) {
	seen := make(map[string]bool)
	for c.at++; c.more(); {
		key := unquote(c.take())
		if seen[key] {
			c.fail("argument %q is given more than once", join(path, clip(key)))
		}
		seen[key] = true
		c.value(s.AdditionalProperties, join(path, clip(key)))
	}
}

func (c *checker) object(s *jsonschema.Schema, path string) {
	type spelling struct {
		name  string
		alias bool
	}
	seen := make(map[spelling]bool)
	values := make(map[string][]byte)
	for c.at++; c.more(); {
		start := c.at
		key := unquote(c.take())
		end := c.at
		name, alias := c.lookUp(s, key)
		if name != "" && seen[spelling{name, alias}] {
			c.fail("argument %q is given more than once", join(path, key))
		}
		seen[spelling{name, alias}] = true
		switch {
		case c.peek() == 'n':
			c.replace(start, end, `""`) // or it could clear a value given under an alias
			c.take()
		case name == "":
			c.fail("there is no argument %q (the arguments are %q)", join(path, clip(key)), s.PropertyOrder)
			c.take()
		default:
			if alias {
				quoted, _ := json.Marshal(name)
				c.replace(start, end, string(quoted))
			}
			from := c.at
			c.value(s.Properties[name], join(path, name))
			raw, earlier := c.text[from:c.at], values[name]
			if earlier != nil && seen[spelling{name, !alias}] && !sameValue(earlier, raw) {
				c.fail("arguments %q and %q differ; give only the first", join(path, name), join(path, c.aliases[s.Properties[name]]))
			}
			values[name] = raw
		}
	}
	for _, name := range s.Required {
		if values[name] == nil {
			c.fail("argument %q is required, and is missing or null", join(path, name))
		}
	}
}

// lookUp returns the property that key stands for, or "".
func (c *checker) lookUp(s *jsonschema.Schema, key string) (name string, alias bool) {
	if s.Properties[key] != nil {
		return key, false
	}
	for _, name := range s.PropertyOrder {
		if strings.EqualFold(key, name) {
			return name, false
		}
	}
	for _, name := range s.PropertyOrder {
		if key != "" && strings.EqualFold(key, c.aliases[s.Properties[name]]) {
			return name, true
		}
	}
	return "", false
}

func sameValue(a, b []byte) bool {
	return bytes.Equal(a, b) || a[0] == '"' && b[0] == '"' && unquote(a) == unquote(b)
}

func typeAt(first byte) string {
	switch first {
	case '"':
		return "string"
	case '{':
		return "object"
	case '[':
		return "array"
	case 't', 'f':
		return "boolean"
	case 'n':
		return "null"
	}
	return "number"
}

func withArticle(kind string) string {
	switch kind {
	case "null":
		return kind
	case "array", "integer", "object":
		return "an " + kind
	}
	return "a " + kind
}

func decimal(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }

func join(path, name string) string {
	if path == "" {
		return name
	}
	return path + "." + name
}

// clip keeps the model's own text from swelling a message.
func clip(text string) string {
	const most = 80
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}
