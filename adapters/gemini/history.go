package geminibatch

import (
	"slices"

	"google.golang.org/genai"

	"github.com/toolbatch/toolbatch/batch/provider"
)

// AppendTo returns contents with t.Messages appended. Once the media that tools
// have returned outgrows a [provider.Room], it replaces the oldest by a note, in place.
func (t Turn) AppendTo(contents []*genai.Content) []*genai.Content {
	contents = append(contents, t.Messages...)
	provider.Evict(contents, evict)
	return contents
}

func evict(content *genai.Content, room *provider.Room) {
	if content == nil {
		return
	}
	for i, p := range slices.Backward(content.Parts) {
		switch {
		case p == nil:
		case p.FunctionResponse != nil:
			evictNested(p.FunctionResponse, room)
		case p.InlineData != nil && i > 0 && content.Parts[i-1] != nil && provider.IsCaption(content.Parts[i-1].Text):
			if !room.Take(len(p.InlineData.Data)) {
				content.Parts[i] = genai.NewPartFromText(provider.Evicted)
			}
		}
	}
}

func evictNested(response *genai.FunctionResponse, room *provider.Room) {
	before := len(response.Parts)
	response.Parts = slices.DeleteFunc(response.Parts, func(p *genai.FunctionResponsePart) bool {
		return p != nil && p.InlineData != nil && !room.Take(len(p.InlineData.Data))
	})
	if len(response.Parts) < before && response.Response != nil {
		response.Response["media"] = provider.Evicted
	}
}
