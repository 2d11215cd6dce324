package mcpbatch

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolbatch/toolbatch/batch"
)

// outputOf turns a result into what a model can take: text and media.
func outputOf(result *mcp.CallToolResult) (batch.Output, error) {
	output := batch.Output{Value: result}
	if result.NeedsInput() {
		return output, errors.New("the tool did not finish: the server asked for input, and this client does not answer such requests")
	}
	var texts []string
	for _, content := range result.Content {
		switch c := content.(type) {
		case *mcp.TextContent:
			texts = append(texts, c.Text)
		case *mcp.ImageContent:
			output.Media = append(output.Media, batch.Media{MIMEType: c.MIMEType, Data: c.Data})
		case *mcp.AudioContent:
			output.Media = append(output.Media, batch.Media{MIMEType: c.MIMEType, Data: c.Data})
		case *mcp.ResourceLink:
			texts = append(texts, strings.TrimSpace(fmt.Sprintf("[resource %s at %s] %s", c.Name, c.URI, c.Description)))
		case *mcp.EmbeddedResource:
			if c.Resource == nil {
				continue
			}
			texts = append(texts, fmt.Sprintf("[resource at %s]", c.Resource.URI))
			if c.Resource.Blob == nil {
				texts = append(texts, c.Resource.Text)
				continue
			}
			mimeType := cmp.Or(c.Resource.MIMEType, "application/octet-stream")
			output.Media = append(output.Media, batch.Media{MIMEType: mimeType, Data: c.Resource.Blob})
		default:
			texts = append(texts, fmt.Sprintf("[left out: content of type %T]", content))
		}
	}
	if result.StructuredContent != nil {
		if data := structuredText(result.StructuredContent, texts, output.Media); data != "" {
			texts = append(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), data)
		}
	}
	output.Text = strings.Join(texts, "\n")
	if result.IsError {
		return output, errors.New(cmp.Or(output.Text, "the tool failed and gave no reason"))
	}
	return output, nil
}
