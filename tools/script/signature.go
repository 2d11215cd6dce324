package script

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/toolbatch/toolbatch/batch"
)

const instructions = `Run JavaScript that calls tools, to do in one step what would take several: chains, loops, filtering of large results.
Write plain sequential code, such as: const r = await tools.Name({...}); if (!r.ok) return r.text;
A result is {ok, text, paths, partial, note}: text is what you would get yourself, with any line numbers, so do not write it back as it is; paths lists the files that a search found, and partial and note say if text is incomplete. A command also has exit_code. A failed call does not throw.
Calls overlap where that is safe, until you look at a result, so make calls first and look afterwards.
You get only what you console.log and return, and a list of the calls that had effects or failed. There are no modules, timers, files or network, and the clock stands still.
The tools:`

// maxTypes bounds a signature, since references can repeat a schema any number of times.
const maxTypes = 200

var (
	identifier  = regexp.MustCompile(`^[A-Za-z_$][\w$]*$`)
	sentenceEnd = regexp.MustCompile(`[.!?]\s+[A-Z]|\n\s*\n`)
)

// signature describes a tool on one line, in the notation of TypeScript.
func signature(d batch.Definition) (string, error) {
	w := typeWriter{open: make(map[string]bool)}
	if len(d.Schema) > 0 {
		if err := json.Unmarshal(d.Schema, &w.root); err != nil {
			return "", err
		}
	}
	line := "tools." + d.Name
	if !identifier.MatchString(d.Name) {
		line = "tools[" + strconv.Quote(d.Name) + "]"
	}
	line += "(" + w.typeOf(w.root) + ")"
	summary := d.Description
	if end := sentenceEnd.FindStringIndex(summary); end != nil {
		summary = summary[:end[0]+1]
	}
	if summary := excerpt(summary, 240); summary != "" {
		line += " // " + summary
	}
	return line, nil
}

// A node is a JSON Schema. Servers send all sorts, so what is not understood is "any".
type node = map[string]any

type typeWriter struct {
	root    any
	open    map[string]bool // the references that are being written
	written int
}

func (w *typeWriter) typeOf(schema any) string {
	n, _ := schema.(node)
	w.written++
	if w.written > maxTypes {
		return "any"
	}
	if ref, ok := n["$ref"].(string); ok {
		return w.follow(ref)
	}
	if constant, ok := n["const"]; ok {
		return literal(constant)
	}
	if values := listOf(n["enum"]); values != nil {
		return join(values, "|", literal)
	}
	if n["properties"] != nil {
		return w.object(n)
	}
	if choices := slices.Concat(listOf(n["anyOf"]), listOf(n["oneOf"])); choices != nil {
		return join(choices, "|", w.typeOf)
	}
	if parts := listOf(n["allOf"]); parts != nil {
		return join(parts, "&", w.typeOf)
	}
	if types := listOf(n["type"]); types != nil {
		return join(types, "|", func(name any) string { return w.named(name, n) })
	}
	return w.named(n["type"], n)
}

func (w *typeWriter) named(name any, n node) string {
	switch name {
	case "string", "number", "integer", "boolean", "null", "object":
		return name.(string)
	case "array":
		item := w.typeOf(n["items"])
		if strings.ContainsAny(item, "|&") {
			item = "(" + item + ")"
		}
		return item + "[]"
	}
	return "any"
}

// object puts the required properties first.
func (w *typeWriter) object(n node) string {
	properties, _ := n["properties"].(node)
	var required, optional []string
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		key := name
		if !identifier.MatchString(name) {
			key = strconv.Quote(name)
		}
		if slices.Contains(listOf(n["required"]), any(name)) {
			required = append(required, key+": "+w.typeOf(properties[name]))
		} else {
			optional = append(optional, key+"?: "+w.typeOf(properties[name]))
		}
	}
	return "{" + strings.Join(append(required, optional...), ", ") + "}"
}

func (w *typeWriter) follow(ref string) string {
	pointer, local := strings.CutPrefix(ref, "#/")
	if !local || w.open[ref] {
		return "any"
	}
	w.open[ref] = true
	defer delete(w.open, ref)
	target := w.root
	for key := range strings.SplitSeq(pointer, "/") {
		n, _ := target.(node)
		target = n[key]
	}
	return w.typeOf(target)
}

func listOf(value any) []any {
	list, _ := value.([]any)
	return list
}

func literal(value any) string {
	text, _ := encode(value) // it was decoded from JSON
	return text
}

func join(values []any, separator string, write func(any) string) string {
	var parts []string
	for _, value := range values {
		parts = append(parts, write(value))
	}
	return strings.Join(slices.Compact(parts), separator)
}
