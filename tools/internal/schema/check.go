package schema

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/toolbatch/toolbatch/internal/jsonwalk"
)

const maxProblems = 5

// A checker compares JSON with the keywords that [For] emits, and respells what
// is valid but would confuse encoding/json. The validator of jsonschema-go
// cannot see a repeated name, and its messages are for programmers.
type checker struct {
	jsonwalk.Cursor
	aliases  aliases
	problems []string
	// mended is Text[:copied] with replacements, and nil if there are none.
	mended []byte
	copied int
}

// replace puts with in the place of Text[start:end]. Calls must come in order.
func (c *checker) replace(start, end int, with string) {
	c.mended = append(append(c.mended, c.Text[c.copied:start]...), with...)
	c.copied = end
}

// result returns Text with the replacements. It is the last use of c.
func (c *checker) result() []byte { return append(c.mended, c.Text[c.copied:]...) }

func (c *checker) fail(format string, args ...any) {
	if len(c.problems) < maxProblems {
		c.problems = append(c.problems, fmt.Sprintf(format, args...))
	}
}

func (c *checker) value(s *jsonschema.Schema, path string) {
	switch got := typeAt(c.Peek()); {
	case s.Type == "":
		c.Take()
	case got == "number" && (s.Type == got || s.Type == "integer"):
		c.number(s, path)
	case got != s.Type:
		c.otherType(s, path)
	case got == "string":
		c.string(s, path)
	case got == "array":
		c.array(s, path)
	case got == "object" && s.Properties == nil:
		c.mapping(s, path)
	case got == "object":
		c.object(s, path)
	default:
		c.Take()
	}
}

func (c *checker) number(s *jsonschema.Schema, path string) {
	raw := c.Take()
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
		c.replace(c.At-len(raw), c.At, decimal(n))
	}
}

func (c *checker) string(s *jsonschema.Schema, path string) {
	raw := c.Take()
	switch {
	case s.Enum != nil && !slices.Contains(s.Enum, any(jsonwalk.Unquote(raw))):
		c.fail("argument %q must be one of %q", path, s.Enum)
	case s.MinLength == nil || *s.MinLength <= 0:
	case len(raw) == len(`""`):
		c.fail("argument %q must not be empty", path)
	case *s.MinLength > 1 && utf8.RuneCountInString(jsonwalk.Unquote(raw)) < *s.MinLength:
		c.fail("argument %q must have at least %d characters", path, *s.MinLength)
	}
}

func (c *checker) array(s *jsonschema.Schema, path string) {
	count := 0
	for c.Enter(); c.More(); count++ {
		if s.Items.Type == "string" && c.Peek() == '"' {
			c.Take() // tags put no bounds on an item, so a long list of paths needs no names for errors
			continue
		}
		c.value(s.Items, path+"["+strconv.Itoa(count)+"]")
	}
	if s.MaxItems != nil && count != *s.MaxItems {
		c.fail("argument %q must have exactly %d items", path, *s.MaxItems)
	}
}

func (c *checker) mapping(s *jsonschema.Schema, path string) {
	seen := make(map[string]bool)
	for c.Enter(); c.More(); {
		key := jsonwalk.Unquote(c.Take())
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
	values, second := make(map[string][]byte), make(map[string]string)
	for c.Enter(); c.More(); {
		start := c.At
		key := jsonwalk.Unquote(c.Take())
		end := c.At
		name, alias := c.lookUp(s, key)
		if name != "" && seen[spelling{name, alias}] {
			c.fail("argument %q is given more than once", join(path, key))
		}
		seen[spelling{name, alias}] = true
		switch {
		case c.leftOut(s, name):
			c.replace(start, end, `""`) // or it could clear a value given under an alias
			c.Take()
		case name == "":
			c.fail("there is no argument %q (the arguments are %q)", join(path, clip(key)), s.PropertyOrder)
			c.Take()
		default:
			if alias {
				second[name] = key
				quoted, _ := json.Marshal(name)
				c.replace(start, end, string(quoted))
			}
			from := c.At
			c.value(s.Properties[name], join(path, name))
			raw, earlier := c.Text[from:c.At], values[name]
			if earlier != nil && seen[spelling{name, !alias}] && !sameValue(earlier, raw) {
				c.fail("arguments %q and %q differ; give only the first", join(path, name), join(path, second[name]))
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

func sameValue(a, b []byte) bool {
	return bytes.Equal(a, b) || a[0] == '"' && b[0] == '"' && jsonwalk.Unquote(a) == jsonwalk.Unquote(b)
}
