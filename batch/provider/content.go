package provider

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"mime"
	"strings"

	"github.com/toolbatch/toolbatch/batch"
)

// PDF is the one type of document that all the APIs take.
const PDF = "application/pdf"

// Content returns the text and the media to send for a result. The text is
// empty only beside media. Media that the API would refuse, and with it every
// later request, is replaced by a note in the text.
func Content(result batch.Result, accepts func(batch.Media) bool) (string, []batch.Media) {
	var lines []string
	if text := result.Text(); text != "" {
		lines = append(lines, text)
	} else if result.Err != nil {
		lines = append(lines, "the tool failed")
	}
	var kept []batch.Media
	for _, media := range result.Output.Media {
		media.MIMEType, _, _ = mime.ParseMediaType(media.MIMEType) // empty if there is none
		if len(media.Data) > 0 && accepts(media) {
			kept = append(kept, media)
			continue
		}
		lines = append(lines, fmt.Sprintf("[left out: %d bytes of type %q, which this API does not take]", len(media.Data), media.MIMEType))
	}
	if len(lines) == 0 && len(kept) == 0 {
		return "(no output)", nil
	}
	return strings.Join(lines, "\n"), kept
}

// Viewable reports whether media is a PNG, JPEG, GIF, WebP or PDF.
func Viewable(media batch.Media) bool {
	switch media.MIMEType {
	case "image/png", "image/jpeg", "image/gif", "image/webp", PDF:
		return true
	}
	return false
}

// Base64 returns the data of media in the standard encoding.
func Base64(media batch.Media) string { return base64.StdEncoding.EncodeToString(media.Data) }

// Caption introduces media that cannot go inside the result of c.
func Caption(c *Call) string {
	if c.ID == "" {
		return fmt.Sprintf("Output of tool call number %d (%s):", c.index+1, c.Name)
	}
	return fmt.Sprintf("Output of tool call %s (%s):", c.ID, c.Name)
}

// Tools converts definitions with build. Each schema gets the "type" and
// "properties" that APIs insist on; what it had stays byte for byte, since
// models follow the order of the properties.
func Tools[T any](definitions []batch.Definition, build func(batch.Definition, map[string]any) T) ([]T, error) {
	var tools []T
	for _, definition := range definitions {
		var given map[string]json.RawMessage
		if len(bytes.TrimSpace(definition.Schema)) > 0 {
			if err := json.Unmarshal(definition.Schema, &given); err != nil {
				return nil, fmt.Errorf("the schema of tool %q is not a JSON object: %w", definition.Name, err)
			}
		}
		schema := map[string]any{"type": "object", "properties": json.RawMessage("{}")}
		for key, value := range given {
			schema[key] = value
		}
		tools = append(tools, build(definition, schema))
	}
	return tools, nil
}
