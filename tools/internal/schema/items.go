package schema

import (
	"bytes"
	"fmt"
)

// maxItems is more than a model can write in one response.
const maxItems = 100_000

var errTooManyItems = fmt.Errorf("the arguments hold more than %d items, which is the limit", maxItems)

// tooManyItems counts the commas outside the strings of text, which need not be
// valid JSON. It stops at the limit, so a refusal costs no more than a call below it.
func tooManyItems(text []byte) bool {
	if bytes.Count(text, []byte(",")) <= maxItems {
		return false
	}
	commas, quoted := 0, false
	for i := 0; i < len(text) && commas <= maxItems; i++ {
		switch b := text[i]; {
		case b == '\\':
			i++
		case b == '"':
			quoted = !quoted
		case b == ',' && !quoted:
			commas++
		}
	}
	return commas > maxItems
}
