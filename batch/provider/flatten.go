package provider

import (
	"slices"
	"strings"
)

// notAtTop are the keywords that an API refuses at the top of a schema.
var notAtTop = strings.Fields("$ref allOf anyOf oneOf not enum const")

// flatten makes root a plain object. refs are the schemas in it that have a $ref.
func flatten(root *node, refs []*node) {
	m := merger{root: root, required: map[*node][]*node{}, variants: map[string][]*node{}, known: map[string]bool{}}
	required := m.merge(root)

	// A reference may point into what is about to go, which then moves to $defs.
	const moved = "#/$defs/_top/"
	for _, n := range refs {
		pointer := strings.TrimPrefix(n.get("$ref").text(), "#/")
		if key, _, _ := strings.Cut(pointer, "/"); slices.Contains(notAtTop, key) {
			root.object("$defs").object("_top").set(key, root.get(key))
			n.set("$ref", newString(moved+pointer))
		}
	}
	for _, key := range notAtTop {
		root.set(key, nil)
	}
	root.set("type", newString("object"))
	own, properties := root.get("properties"), newObject()
	root.set("properties", properties)
	for _, name := range m.names {
		// What the top says of a property holds in every case, unless it says nothing.
		if variants := m.variants[name]; len(variants) == 1 || len(own.get(name).names()) > 0 {
			properties.set(name, variants[0])
		} else {
			properties.object(name).set("anyOf", newArray(variants...))
		}
	}
	if len(required) > 0 {
		root.set("required", newArray(required...))
	}
	if len(m.notes) > 0 {
		notes := append([]string{root.get("description").text()}, m.notes...)
		root.set("description", newString(strings.TrimSpace(strings.Join(notes, " "))))
	}
}

// A merger collects the properties of the schemas that the top is made of.
type merger struct {
	root     *node
	required map[*node][]*node // of each schema that was reached, so that none is merged twice
	names    []string
	variants map[string][]*node
	known    map[string]bool // each name, joined to each of its variants
	notes    []string
}

// merge takes in the properties of n, and returns those that n always requires.
func (m *merger) merge(n *node) []*node {
	if required, reached := m.required[n]; reached || !n.is('{') {
		return required
	}
	m.required[n] = nil // a reference may lead back here
	properties := n.get("properties")
	for _, name := range properties.names() {
		m.add(name, properties.get(name))
	}
	required := slices.Clone(n.get("required").list())
	for _, part := range append([]*node{target(m.root, n.get("$ref").text())}, n.get("allOf").list()...) {
		required = append(required, m.merge(part)...)
	}
	required = append(required, m.choose(n.get("oneOf").list(), "exactly")...)
	required = append(required, m.choose(n.get("anyOf").list(), "at least")...)
	m.required[n] = distinct(required)
	return m.required[n]
}

func (m *merger) add(name string, schema *node) {
	key := quote(name) + string(schema.appendTo(nil))
	if m.known[key] {
		return
	}
	m.known[key] = true
	if m.variants[name] == nil {
		m.names = append(m.names, name)
	}
	if len(m.variants[name]) == 1 && len(m.variants[name][0].names()) == 0 {
		m.variants[name] = nil // it only named the property
	}
	m.variants[name] = append(m.variants[name], schema)
}

// choose merges alternatives, and returns what all of them require.
func (m *merger) choose(branches []*node, howMany string) []*node {
	var common []*node
	var sets []string
	count := map[string]int{}
	for _, branch := range branches {
		if kind := branch.get("type").text(); kind != "" && kind != "object" {
			continue // arguments are an object
		}
		var labels []string
		common = m.merge(branch)
		for _, name := range common {
			count[name.text()]++
			labels = append(labels, m.label(branch, name.text()))
		}
		sets = append(sets, "("+strings.Join(labels, ", ")+")")
	}
	if len(slices.Compact(slices.Clone(sets))) > 1 {
		m.notes = append(m.notes, "Give "+howMany+" one of these sets of arguments: "+strings.Join(sets, " or ")+".")
	}
	return slices.DeleteFunc(slices.Clone(common), func(name *node) bool { return count[name.text()] < len(sets) })
}

// label names a property, with its value if that is what tells the branch from others.
func (m *merger) label(branch *node, name string) string {
	if referred := target(m.root, branch.get("$ref").text()); referred != nil {
		branch = referred
	}
	property := branch.get("properties").get(name)
	value := property.get("const")
	if values := property.get("enum").list(); len(values) == 1 {
		value = values[0]
	}
	if value == nil {
		return name
	}
	return name + "=" + string(value.appendTo(nil))
}
