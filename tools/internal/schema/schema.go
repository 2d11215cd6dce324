// Package schema derives the JSON Schema of a tool's arguments from a struct,
// and decodes arguments against it with errors that a model can act on.
//
// A field is named by its json tag, and is required unless that tag has
// omitempty or omitzero. Other tags add to it:
//
//	jsonschema:"…"   the description
//	enum:"a,b"       the values that a string may have
//	minimum:"1"      the bounds of a number
//	maximum:"9"
//	minLength:"1"    the fewest characters in a string
//	alias:"path"     other names, with commas, which are accepted but not advertised
//	hidden:"true"    an optional argument that is accepted but not advertised
package schema

import (
	"bytes"
	"cmp"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/toolbatch/toolbatch/internal/jsonwalk"
)

// A Schema describes and decodes arguments of the struct type T. It is safe for concurrent use.
type Schema[T any] struct {
	root    *jsonschema.Schema
	aliases aliases
	encoded json.RawMessage
	grows   bool // T has a list or a map, which takes many times the memory of its JSON
}

// aliases holds the other names of each property that has some.
type aliases map[*jsonschema.Schema][]string

// For returns the schema of T. It fails if T is not a struct, refers to itself,
// has a field that JSON cannot carry, or has a malformed tag.
func For[T any]() (*Schema[T], error) {
	t := reflect.TypeFor[T]()
	if t.Kind() != reflect.Struct {
		return nil, fmt.Errorf("the arguments must be a struct, not %v", t)
	}
	custom := make(map[reflect.Type]*jsonschema.Schema)
	findCustom(t, custom)
	root, err := jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: custom})
	if err != nil {
		return nil, err
	}
	s := &Schema[T]{root: root, aliases: make(aliases)}
	for t := range custom {
		s.grows = s.grows || t.Kind() == reflect.Slice || t.Kind() == reflect.Map || t.Kind() == reflect.Interface
	}
	if err := s.aliases.annotate(root, t); err != nil {
		return nil, err
	}
	s.encoded, err = json.Marshal(advertised(root, t))
	return s, err
}

// advertised returns root without its hidden arguments, and takes them out of the list that errors show.
func advertised(root *jsonschema.Schema, t reflect.Type) *jsonschema.Schema {
	shown := *root
	shown.Properties = maps.Clone(root.Properties)
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); field.Tag.Get("hidden") == "true" {
			delete(shown.Properties, name)
		}
	}
	root.PropertyOrder = slices.DeleteFunc(root.PropertyOrder, func(name string) bool { return shown.Properties[name] == nil })
	shown.PropertyOrder = root.PropertyOrder
	return &shown
}

// JSON returns the schema as a new JSON text.
func (s *Schema[T]) JSON() json.RawMessage { return bytes.Clone(s.encoded) }

// Decode checks args and returns their value.
//
// Empty args count as an empty object, and a null argument as a missing one.
// Names match in any letter case, as in encoding/json. An unknown
// name is an error, and so is one given twice, since decoders disagree on which wins.
// A string is taken for a value of another type where its meaning is certain.
// Lists and maps may hold 100,000 items together.
func (s *Schema[T]) Decode(args json.RawMessage) (T, error) {
	var value, zero T
	args = bytes.Trim(args, jsonwalk.Space)
	if s.grows && tooManyItems(args) {
		return zero, errTooManyItems
	}
	// Unmarshal checks the syntax before all else, which the checker relies on. A second
	// check would double the cost of a large call, so it is left to those that fail.
	err := json.Unmarshal(args, &value)
	if err != nil || args[0] != '{' {
		object, invalid := jsonwalk.Arguments(args)
		if invalid != nil {
			return zero, invalid
		}
		args = object
		err = json.Unmarshal(args, &value)
	}
	c := checker{aliases: s.aliases, Cursor: jsonwalk.Cursor{Text: args}}
	c.value(s.root, "")
	if len(c.problems) > 0 {
		return zero, errors.New(strings.Join(c.problems, "; "))
	}
	if c.mended != nil {
		value = zero
		err = json.Unmarshal(c.result(), &value)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return zero, fmt.Errorf("argument %q cannot be this %s", mismatch.Field, clip(mismatch.Value))
	} else if err != nil {
		return zero, fmt.Errorf("an argument is not valid: %.300s", err.Error()) // it may repeat the value
	}
	return value, nil
}

// findCustom gives a schema to each type in t that decodes itself, since its
// fields say nothing about its JSON. Other types get a nil entry.
func findCustom(t reflect.Type, custom map[reflect.Type]*jsonschema.Schema) {
	if _, seen := custom[t]; seen {
		return
	}
	custom[t] = nil
	switch pointer := reflect.PointerTo(t); {
	case pointer.Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		custom[t] = &jsonschema.Schema{Type: "string"}
	case pointer.Implements(reflect.TypeFor[json.Unmarshaler]()):
		custom[t] = &jsonschema.Schema{}
	case t.Kind() == reflect.Struct:
		for field := range t.Fields() {
			findCustom(field.Type, custom)
		}
	case t.Kind() == reflect.Pointer, t.Kind() == reflect.Slice, t.Kind() == reflect.Array, t.Kind() == reflect.Map:
		findCustom(t.Elem(), custom)
	}
}

// annotate applies the tags in t to its schema.
func (a aliases) annotate(s *jsonschema.Schema, t reflect.Type) error {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	// Null means missing here, so it is not offered as a type.
	if len(s.Types) > 0 {
		s.Type, s.Types = s.Types[len(s.Types)-1], nil
	}
	switch {
	case s.Type == "array":
		return a.annotate(s.Items, t.Elem())
	case s.Type != "object":
		return nil
	case t.Kind() == reflect.Map:
		return a.annotate(s.AdditionalProperties, t.Elem())
	case s.Properties == nil:
		s.Properties = map[string]*jsonschema.Schema{}
	}
	for _, field := range reflect.VisibleFields(t) {
		tag := field.Tag.Get("json")
		name, options, _ := strings.Cut(tag, ",")
		if field.Anonymous && tag != "" || strings.Contains(options+",", "string,") {
			return fmt.Errorf("field %s: a json tag on an embedded field, or with the string option, is not supported", field.Name)
		}
		property := s.Properties[cmp.Or(name, field.Name)]
		if property == nil || field.Anonymous || !field.IsExported() || tag == "-" {
			continue
		}
		if err := errors.Join(a.annotate(property, field.Type), a.applyTags(property, field.Tag)); err != nil {
			return fmt.Errorf("field %s: %w", field.Name, err)
		}
	}
	return nil
}

func (a aliases) applyTags(s *jsonschema.Schema, tags reflect.StructTag) error {
	if alias := tags.Get("alias"); alias != "" {
		a[s] = strings.Split(alias, ",")
	}
	if enum := tags.Get("enum"); enum != "" {
		if s.Type != "string" {
			return errors.New("enum needs a string")
		}
		for value := range strings.SplitSeq(enum, ",") {
			s.Enum = append(s.Enum, value)
		}
	}
	return errors.Join(
		parseTag(tags, "minimum", &s.Minimum),
		parseTag(tags, "maximum", &s.Maximum),
		parseTag(tags, "minLength", &s.MinLength),
	)
}

func parseTag[N int | float64](tags reflect.StructTag, key string, bound **N) error {
	if text, ok := tags.Lookup(key); ok && json.Unmarshal([]byte(text), bound) != nil {
		return fmt.Errorf("%s %q is not a number", key, text)
	}
	return nil
}
