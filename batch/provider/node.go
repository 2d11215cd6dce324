package provider

import (
	"slices"
	"strconv"
	"strings"

	"github.com/toolbatch/toolbatch/internal/jsonwalk"
)

// A node is a JSON value that keeps the order of its members, since models
// follow the order of a schema's properties. A nil node is an absent value.
type node struct {
	kind    byte   // '{', '[', or the first byte of raw
	raw     string // of any other value
	keys    []string
	members map[string]*node
	items   []*node
}

func parseNode(c *jsonwalk.Cursor) *node {
	n := &node{kind: c.Peek()}
	switch n.kind {
	case '{':
		for c.Enter(); c.More(); {
			key := jsonwalk.Unquote(c.Take())
			n.set(key, parseNode(c))
		}
	case '[':
		for c.Enter(); c.More(); {
			n.items = append(n.items, parseNode(c))
		}
	default:
		n.raw = string(c.Take())
	}
	return n
}

func newObject() *node { return &node{kind: '{'} }

func newArray(items ...*node) *node { return &node{kind: '[', items: items} }

func newString(s string) *node { return &node{kind: '"', raw: quote(s)} }

func quote(s string) string {
	quoted, _ := Marshal(s) // a string always encodes
	return string(quoted)
}

func (n *node) is(kind byte) bool { return n != nil && n.kind == kind }

// text returns the value of a string, and otherwise "".
func (n *node) text() string {
	if !n.is('"') {
		return ""
	}
	return jsonwalk.Unquote([]byte(n.raw))
}

// list returns the items of an array, and otherwise nil.
func (n *node) list() []*node {
	if n == nil {
		return nil
	}
	return n.items
}

// names returns the keys of an object, and otherwise nil.
func (n *node) names() []string {
	if n == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(n.keys), func(key string) bool { return n.members[key] == nil })
}

func (n *node) get(key string) *node {
	if n == nil {
		return nil
	}
	return n.members[key]
}

// set replaces a member in its place, or adds one at the end. A nil value removes it.
func (n *node) set(key string, value *node) {
	if n.members == nil {
		n.members = map[string]*node{}
	}
	if _, known := n.members[key]; !known {
		n.keys = append(n.keys, key)
	}
	n.members[key] = value
}

// object returns the member at key, which it first makes an object if it is none.
func (n *node) object(key string) *node {
	if !n.get(key).is('{') {
		n.set(key, newObject())
	}
	return n.get(key)
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// find follows a JSON pointer.
func (n *node) find(pointer string) *node {
	for _, step := range strings.Split(pointer, "/")[1:] {
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(n.list()) {
			n = n.items[i]
		} else {
			n = n.get(pointerEscapes.Replace(step))
		}
	}
	return n
}

func (n *node) appendTo(out []byte) []byte {
	switch n.kind {
	case '{':
		out = append(out, '{')
		for i, key := range n.names() {
			if i > 0 {
				out = append(out, ',')
			}
			out = n.members[key].appendTo(append(out, quote(key)+":"...))
		}
		return append(out, '}')
	case '[':
		out = append(out, '[')
		for i, item := range n.items {
			if i > 0 {
				out = append(out, ',')
			}
			out = item.appendTo(out)
		}
		return append(out, ']')
	}
	return append(out, n.raw...)
}
