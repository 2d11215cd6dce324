package provider

import (
	"encoding/json"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/toolbatch/toolbatch/internal/jsonwalk"
)

// FitSchema returns a schema of a tool's arguments that every API takes. It keeps
// the order of properties, and changes only what an API would refuse:
//
//   - The top becomes an object with properties. Its oneOf, anyOf, allOf and $ref
//     are merged into it, and its description says which arguments go together.
//   - An array gets "items".
//   - Forms from drafts before 2020-12 are translated.
//   - A keyword whose value has the wrong type, and a $ref that is not a pointer
//     to a schema within this one, are dropped.
//
// The result may allow more than schema does, so the tool must still check its
// arguments. Blank text and null mean no arguments. Anything else that is not a
// JSON object is an error.
func FitSchema(schema json.RawMessage) (json.RawMessage, error) {
	root, err := fitSchema(schema)
	if err != nil {
		return nil, err
	}
	return root.appendTo(nil), nil
}

func fitSchema(schema json.RawMessage) (*node, error) {
	text, err := jsonwalk.Arguments(schema)
	if err != nil {
		return nil, errors.New("the schema is not a JSON object")
	}
	root := parseNode(&jsonwalk.Cursor{Text: []byte(wellEncoded(string(text)))})
	var refs []*node
	schemas := map[*node]bool{}
	walk(root, func(n *node) {
		mend(n)
		schemas[n] = true
		if n.get("$ref") != nil {
			refs = append(refs, n)
		}
	})
	for _, n := range refs {
		if !schemas[target(root, n.get("$ref").text())] {
			n.set("$ref", nil)
		}
	}
	flatten(root, refs)
	return root, nil
}

// target returns what a reference within the schema points to.
func target(root *node, ref string) *node {
	pointer, err := url.PathUnescape(ref)
	if err != nil || pointer != "#" && !strings.HasPrefix(pointer, "#/") {
		return nil
	}
	return root.find(pointer)
}

// What each keyword holds.
var (
	holdsSchema  = strings.Fields("items additionalProperties propertyNames contains not if then else unevaluatedItems unevaluatedProperties")
	holdsSchemas = strings.Fields("allOf anyOf oneOf prefixItems")
	holdsNamed   = strings.Fields("properties patternProperties dependentSchemas $defs definitions")
	holdsText    = strings.Fields("title description format pattern $ref $id $schema")
	holdsNumber  = strings.Fields("minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength minItems maxItems minProperties maxProperties")
	holdsList    = strings.Fields("required enum examples")
	typeNames    = strings.Fields("object array string number integer boolean null")
)

// walk visits a schema and then those inside it, but no data such as a default.
func walk(n *node, visit func(*node)) {
	if !n.is('{') {
		return
	}
	visit(n)
	for _, key := range n.names() {
		switch value := n.get(key); {
		case slices.Contains(holdsSchema, key):
			walk(value, visit)
		case slices.Contains(holdsSchemas, key):
			for _, item := range value.list() {
				walk(item, visit)
			}
		case slices.Contains(holdsNamed, key):
			for _, name := range value.names() {
				walk(value.get(name), visit)
			}
		}
	}
}

func isSchema(n *node) bool { return n.is('{') || n.is('t') || n.is('f') }

// mend makes the keywords of one schema valid.
func mend(n *node) {
	translate(n)
	for _, key := range n.names() {
		if !mendKeyword(key, n.get(key)) {
			n.set(key, nil)
		}
	}
	isArray := func(name *node) bool { return name.text() == "array" }
	if kind := n.get("type"); (isArray(kind) || slices.ContainsFunc(kind.list(), isArray)) && n.get("items") == nil {
		n.set("items", newObject())
	}
}

// translate rewrites the forms of older drafts.
func translate(n *node) {
	if n.get("items").is('[') {
		n.set("prefixItems", n.get("items"))
		n.set("items", n.get("additionalItems"))
		n.set("additionalItems", nil)
	}
	for flag, bound := range map[string]string{"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"} {
		if n.get(flag).is('t') {
			n.set(flag, n.get(bound))
			n.set(bound, nil)
		}
	}
	properties := n.get("properties")
	for _, name := range properties.names() {
		if properties.get(name).get("required").is('t') {
			n.set("required", newArray(append(n.get("required").list(), newString(name))...))
		}
	}
}

// mendKeyword reports whether value, which it may change, can stay.
func mendKeyword(key string, value *node) bool {
	switch {
	case key == "type":
		unknown := func(name *node) bool { return !slices.Contains(typeNames, name.text()) }
		value.items = distinct(value.items)
		return !unknown(value) || len(value.items) > 0 && !slices.ContainsFunc(value.items, unknown)
	case key == "required":
		value.items = distinct(value.items)
		return value.is('[')
	case slices.Contains(holdsSchema, key):
		return isSchema(value)
	case slices.Contains(holdsSchemas, key):
		value.items = slices.DeleteFunc(value.items, func(item *node) bool { return !isSchema(item) })
		return len(value.items) > 0
	case slices.Contains(holdsNamed, key):
		for _, name := range value.names() {
			if !isSchema(value.get(name)) {
				value.set(name, newObject())
			}
		}
		return value.is('{')
	case slices.Contains(holdsText, key):
		return value.is('"')
	case slices.Contains(holdsNumber, key):
		return value.kind == '-' || value.kind >= '0' && value.kind <= '9'
	case slices.Contains(holdsList, key):
		return value.is('[')
	}
	return true
}

// distinct keeps the first of each string, and nothing else.
func distinct(items []*node) []*node {
	seen := map[string]bool{}
	return slices.DeleteFunc(items, func(item *node) bool {
		repeated := seen[item.text()]
		seen[item.text()] = seen[item.text()] || item.is('"')
		return repeated || !item.is('"')
	})
}
