package openaibatch

import (
	"encoding/json"
	"strings"

	"github.com/openai/openai-go/v3/packages/respjson"

	"github.com/toolbatch/toolbatch/batch/provider"
)

const extraContent = "extra_content"

// extras are the fields in which compatible servers send a model's reasoning.
// Several of them refuse the next request, or answer it worse, without them.
type extras struct {
	reasoning, reasoningContent strings.Builder
	hasContent                  bool // reasoning_content came, if only empty
	details                     []*detail
	signature                   json.RawMessage
}

// A detail is an element of reasoning_details, whose text streams in pieces.
type detail struct {
	fields  map[string]json.RawMessage
	textKey string // empty if it has no text to join
	text    strings.Builder
}

// rawField returns nil if the field is absent or null.
func rawField(fields map[string]respjson.Field, key string) json.RawMessage {
	if raw := fields[key].Raw(); raw != "" && raw != "null" {
		return json.RawMessage(raw)
	}
	return nil
}

func writeString(to *strings.Builder, raw json.RawMessage) bool {
	var s string
	if raw == nil || json.Unmarshal(raw, &s) != nil {
		return false
	}
	to.WriteString(s)
	return true
}

// add takes the unknown fields of a message or a delta, and returns how many bytes it kept.
func (x *extras) add(fields map[string]respjson.Field) int {
	if len(fields) == 0 {
		return 0
	}
	before := x.reasoning.Len() + x.reasoningContent.Len()
	writeString(&x.reasoning, rawField(fields, "reasoning"))
	x.hasContent = writeString(&x.reasoningContent, rawField(fields, "reasoning_content")) || x.hasContent
	kept := x.reasoning.Len() + x.reasoningContent.Len() - before
	if raw := rawField(fields, extraContent); raw != nil {
		x.signature = raw
	}
	var pieces []map[string]json.RawMessage
	if raw := rawField(fields, "reasoning_details"); raw != nil && json.Unmarshal(raw, &pieces) == nil {
		count := len(x.details)
		for _, piece := range pieces {
			x.addDetail(piece)
		}
		kept += len(raw) + (len(x.details)-count)*provider.ItemBytes
	}
	return kept
}

func (x *extras) addDetail(piece map[string]json.RawMessage) {
	var textKey string
	switch string(piece["type"]) {
	case `"reasoning.text"`:
		textKey = "text"
	case `"reasoning.summary"`:
		textKey = "summary"
	}
	if n := len(x.details); n == 0 || !x.details[n-1].continuesWith(piece, textKey) {
		x.details = append(x.details, &detail{fields: map[string]json.RawMessage{}, textKey: textKey})
	}
	d := x.details[len(x.details)-1]
	for key, value := range piece {
		if key == textKey {
			writeString(&d.text, value)
		} else if !hasValue(d.fields[key]) {
			d.fields[key] = value
		}
	}
}

// A signature comes last, and covers the text before it.
func (d *detail) continuesWith(piece map[string]json.RawMessage, textKey string) bool {
	return textKey != "" && textKey == d.textKey &&
		string(piece["index"]) == string(d.fields["index"]) && !hasValue(d.fields["signature"])
}

func hasValue(raw json.RawMessage) bool {
	return raw != nil && string(raw) != "null" && string(raw) != `""`
}

// fields returns what goes on the assistant's message.
func (x *extras) fields() map[string]any {
	fields := map[string]any{}
	if x.hasContent {
		fields["reasoning_content"] = x.reasoningContent.String()
	}
	if x.signature != nil {
		fields[extraContent] = x.signature
	}
	var details []map[string]json.RawMessage
	for _, d := range x.details {
		if d.textKey != "" {
			d.fields[d.textKey], _ = provider.Marshal(d.text.String()) // a string always encodes
		}
		details = append(details, d.fields)
	}
	if len(details) > 0 {
		fields["reasoning_details"] = details
	} else if x.reasoning.Len() > 0 { // beside details it only repeats them
		fields["reasoning"] = x.reasoning.String()
	}
	return fields
}
