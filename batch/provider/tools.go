package provider

import (
	"encoding/json"
	"fmt"
	"regexp"

	"github.com/toolbatch/toolbatch/batch"
)

// A Dialect holds what an API demands of names and ids. A nil pattern allows anything.
type Dialect struct {
	// Name is for tools, in definitions and in the calls that go back.
	Name *regexp.Regexp
	// ID is for calls.
	ID *regexp.Regexp
	// OptionalID lets a missing id stay missing.
	OptionalID bool
	// Property is for the names of a tool's arguments.
	Property *regexp.Regexp
}

func allows(pattern *regexp.Regexp, s string) bool { return pattern == nil || pattern.MatchString(s) }

// Tools converts definitions with build, which gets the members of the schema as
// [FitSchema] leaves them, in the form that SDKs take. An argument whose name the
// dialect refuses is declared under "patternProperties", which means the same.
//
// Tools fails on a name that is refused or repeated, and on a schema that is not
// a JSON object, since the API would refuse every request.
func Tools[T any](definitions []batch.Definition, dialect Dialect, build func(batch.Definition, map[string]any) T) ([]T, error) {
	var tools []T
	named := map[string]bool{}
	for _, d := range definitions {
		if !allows(dialect.Name, d.Name) {
			return nil, fmt.Errorf("tool %q: the API takes only names that match %s, such as %q", d.Name, dialect.Name, FitName(d.Name))
		}
		if named[d.Name] {
			return nil, fmt.Errorf("tool %q is defined twice", d.Name)
		}
		named[d.Name] = true
		root, err := fitSchema(d.Schema)
		if err != nil {
			return nil, fmt.Errorf("tool %q: %w", d.Name, err)
		}
		properties := root.get("properties")
		for _, name := range properties.names() {
			if !allows(dialect.Property, name) {
				root.object("patternProperties").set("^"+regexp.QuoteMeta(name)+"$", properties.get(name))
				properties.set(name, nil)
			}
		}
		schema := map[string]any{}
		for _, key := range root.names() {
			schema[key] = json.RawMessage(root.get(key).appendTo(nil))
		}
		tools = append(tools, build(d, schema))
	}
	return tools, nil
}
