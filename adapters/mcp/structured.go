package mcpbatch

import (
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/provider"
)

// attached stands for the bytes of a picture or the like in structured content.
const attached = "[attached]"

// structuredText returns structured content as JSON, or "" if the texts and
// media of its result already hold it. The SDK has decoded it, so it is made of
// maps, slices and scalars, and encoding it again gives equal data one spelling.
func structuredText(structured any, texts []string, media []batch.Media) string {
	given := map[string]bool{"null": true}
	if len(media) > 0 {
		encoded := map[string]bool{}
		for _, m := range media {
			encoded[base64.StdEncoding.EncodeToString(m.Data)] = len(m.Data) > 0
		}
		structured = without(encoded, structured)
		given[encode(attached)] = true
	}
	whole := encode(structured)
	if given[whole] || slices.Contains(texts, whole) {
		return ""
	}
	for _, text := range texts {
		given[encode(text)] = true
		if value, ok := decodeIn(text); ok {
			given[encode(value)] = true
		}
	}
	if given[whole] {
		return ""
	}
	// Servers wrap a text, or a list with a text for each item, as {"result": ...}.
	if wrapper, ok := structured.(map[string]any); ok && len(wrapper) == 1 {
		for _, inner := range wrapper {
			structured = inner
		}
	}
	missing := func(value any) bool { return value == nil || !given[encode(value)] }
	items, _ := structured.([]any)
	if !missing(structured) || len(items) > 0 && !slices.ContainsFunc(items, missing) {
		return ""
	}
	return whole
}

// without returns a copy of value in which a mark replaces each unwanted string.
func without(unwanted map[string]bool, value any) any {
	switch value := value.(type) {
	case string:
		if unwanted[value] {
			return attached
		}
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = without(unwanted, item)
		}
		return items
	case map[string]any:
		members := make(map[string]any, len(value))
		for name, member := range value {
			members[name] = without(unwanted, member)
		}
		return members
	}
	return value
}

// decodeIn returns the JSON that text is, or that starts at its first bracket.
func decodeIn(text string) (value any, ok bool) {
	if start := strings.IndexAny(text, "{["); start >= 0 {
		text = text[start:]
	} else if !json.Valid([]byte(text)) {
		return nil, false
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	err := decoder.Decode(&value)
	return value, err == nil
}

func encode(value any) string {
	text, _ := provider.Marshal(value) // it was decoded from JSON
	return string(text)
}
