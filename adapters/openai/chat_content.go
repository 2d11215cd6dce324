package openaibatch

import (
	"encoding/json"
	"strings"

	"github.com/openai/openai-go/v3/packages/respjson"
)

// A chatContent joins an assistant's content. Mistral sends it as an array of
// parts, which the SDK hands over as raw JSON, and wants the thinking back.
type chatContent struct {
	text, thinking strings.Builder
	signature      string
}

type contentPart struct {
	Type      string        `json:"type"`
	Text      string        `json:"text,omitempty"`
	Thinking  []contentPart `json:"thinking,omitempty"`
	Signature string        `json:"signature,omitempty"`
}

func inParts(field respjson.Field) bool { return strings.HasPrefix(field.Raw(), "[") }

func (c *chatContent) add(text string, field respjson.Field) {
	if !inParts(field) {
		c.text.WriteString(text)
		return
	}
	var parts []contentPart
	_ = json.Unmarshal([]byte(field.Raw()), &parts) // a part of another shape is left empty
	for _, part := range parts {
		if part.Type == "text" {
			c.text.WriteString(part.Text)
		}
		for _, thought := range part.Thinking {
			c.thinking.WriteString(thought.Text)
		}
		if part.Signature != "" {
			c.signature = part.Signature
		}
	}
}

// parts returns nil unless there is thinking, which a string cannot hold.
func (c *chatContent) parts() []contentPart {
	if c.thinking.Len() == 0 {
		return nil
	}
	parts := []contentPart{{Type: "thinking", Thinking: []contentPart{{Type: "text", Text: c.thinking.String()}}, Signature: c.signature}}
	if c.text.Len() > 0 {
		parts = append(parts, contentPart{Type: "text", Text: c.text.String()})
	}
	return parts
}
