package geminibatch

import (
	"errors"
	"fmt"
	"maps"
	"strings"

	"google.golang.org/genai"

	"github.com/toolbatch/toolbatch/batch/provider"
)

// stepBytes is charged for each step of a path, as it may add a node.
const stepBytes = 64

// arguments collects a call's arguments, which come whole or, from Vertex AI,
// as values at JSON paths. A string may come in many pieces.
type arguments struct {
	whole map[string]any
	root  node
	open  map[*node]bool // strings that were announced to continue

	lastPath string // the pieces of a string repeat their path
	last     *node
}

// A node is an object, an array or a string, by which of its fields is set, and
// otherwise a scalar.
type node struct {
	fields map[string]*node
	items  []*node
	text   *strings.Builder
	scalar any
}

func (a *arguments) add(piece *genai.FunctionCall, response *provider.Response) error {
	if len(piece.Args) > 0 {
		if a.whole != nil {
			return errors.New("they came twice")
		}
		a.whole = piece.Args
	}
	for _, arg := range piece.PartialArgs {
		if arg == nil {
			continue
		}
		if a.last == nil || arg.JsonPath != a.lastPath {
			n, err := a.find(arg.JsonPath)
			if err != nil {
				return fmt.Errorf("path %.100q %w", arg.JsonPath, err)
			}
			a.last, a.lastPath = n, arg.JsonPath
			response.Keep(len(arg.JsonPath) + stepBytes*(strings.Count(arg.JsonPath, ".")+strings.Count(arg.JsonPath, "[")))
		}
		response.Keep(len(arg.StringValue))
		a.last.set(arg)
		if arg.WillContinue == nil || !*arg.WillContinue {
			delete(a.open, a.last)
		} else if a.open == nil {
			a.open = map[*node]bool{a.last: true}
		} else {
			a.open[a.last] = true
		}
	}
	return nil
}

func (a *arguments) unfinished() bool { return len(a.open) > 0 }

func (a *arguments) values() map[string]any {
	values := map[string]any{}
	maps.Copy(values, a.whole)
	for key, field := range a.root.fields {
		values[key] = field.value()
	}
	return values
}

var errClash = errors.New("does not fit the values before it")

// find returns the leaf at path, and makes what is missing on the way.
func (a *arguments) find(path string) (*node, error) {
	steps, err := parsePath(path)
	if err != nil {
		return nil, err
	}
	if _, given := a.whole[steps[0].key]; given || steps[0].index >= 0 {
		return nil, errClash
	}
	n := &a.root
	for _, s := range steps {
		switch {
		case n.text != nil || n.scalar != nil,
			s.index < 0 && n.items != nil,
			s.index >= 0 && (n.fields != nil || s.index > len(n.items)):
			return nil, errClash
		case s.index < 0:
			if n.fields == nil {
				n.fields = map[string]*node{}
			}
			if n.fields[s.key] == nil {
				n.fields[s.key] = new(node)
			}
			n = n.fields[s.key]
		default:
			if s.index == len(n.items) {
				n.items = append(n.items, new(node))
			}
			n = n.items[s.index]
		}
	}
	if n.fields != nil || n.items != nil {
		return nil, errClash
	}
	return n, nil
}

func (n *node) set(arg *genai.PartialArg) {
	switch {
	case arg.BoolValue != nil:
		*n = node{scalar: *arg.BoolValue}
	case arg.NumberValue != nil:
		*n = node{scalar: *arg.NumberValue}
	case arg.NULLValue != "":
		*n = node{}
	case n.scalar != nil && arg.StringValue == "": // it only ends the value
	default:
		if n.text == nil {
			*n = node{text: new(strings.Builder)}
		}
		n.text.WriteString(arg.StringValue)
	}
}

func (n *node) value() any {
	switch {
	case n.fields != nil:
		object := make(map[string]any, len(n.fields))
		for key, field := range n.fields {
			object[key] = field.value()
		}
		return object
	case n.items != nil:
		array := make([]any, len(n.items))
		for i, item := range n.items {
			array[i] = item.value()
		}
		return array
	case n.text != nil:
		return n.text.String()
	}
	return n.scalar
}
