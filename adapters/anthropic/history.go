package anthropicbatch

import (
	"encoding/base64"
	"slices"

	"github.com/anthropics/anthropic-sdk-go/v2"

	"github.com/toolbatch/toolbatch/batch/provider"
)

// AppendTo makes params the next request. It appends t.Messages, and names the
// response's container, which calls made from code execution need. That name
// stays in params: clear it if the conversation rests until the container expires.
//
// Once the media that tools have returned outgrows a [provider.Room], AppendTo
// replaces the oldest by a note, in place.
func (t Turn) AppendTo(params *anthropic.MessageNewParams) {
	params.Messages = append(params.Messages, t.Messages...)
	if t.Response != nil && t.Response.Container.ID != "" {
		nameContainer(&params.Container, t.Response.Container.ID)
	}
	provider.Evict(params.Messages, evict)
}

func nameContainer(container *anthropic.MessageCreateParamsContainerUnion, id string) {
	if container.OfContainers == nil {
		container.OfString = anthropic.String(id)
		return
	}
	named := *container.OfContainers // with the host's skills
	named.ID = anthropic.String(id)
	container.OfContainers = &named
}

func evict(message anthropic.MessageParam, room *provider.Room) {
	if message.OfUser == nil {
		return
	}
	blocks := message.OfUser.Content
	stays := func(image *anthropic.ImageBlockParam, document *anthropic.DocumentBlockParam) bool {
		switch {
		case image != nil && image.Source.OfBase64 != nil:
			return room.Take(base64.StdEncoding.DecodedLen(len(image.Source.OfBase64.Data)))
		case document != nil && document.Source.OfBase64 != nil:
			return room.Take(base64.StdEncoding.DecodedLen(len(document.Source.OfBase64.Data)))
		}
		return true
	}
	for i, block := range slices.Backward(blocks) {
		if result := block.OfToolResult; result != nil {
			for j, part := range slices.Backward(result.Content) {
				if !stays(part.OfImage, part.OfDocument) {
					result.Content[j] = anthropic.ToolResultBlockParamContentUnion{OfText: &anthropic.TextBlockParam{Text: provider.Evicted}}
				}
			}
		}
		captioned := i > 0 && blocks[i-1].OfText != nil && provider.IsCaption(blocks[i-1].OfText.Text)
		if captioned && !stays(block.OfImage, block.OfDocument) {
			blocks[i] = anthropic.NewTextBlock(provider.Evicted)
		}
	}
}
