package openaibatch

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/responses"

	"github.com/toolbatch/toolbatch/batch/provider"
)

// AppendTo appends t.Messages to the input of params, which it first makes a list
// if it is a string. Once the media that tools have returned outgrows a
// [provider.Room], it replaces the oldest by a note, in place.
//
// If the server keeps the conversation, send t.Outputs instead.
func (t Turn) AppendTo(params *responses.ResponseNewParams) {
	input := params.Input.OfInputItemList
	if prompt := params.Input.OfString; prompt.Valid() {
		input = []inputItem{responses.ResponseInputItemParamOfMessage(prompt.Value, "user")}
	}
	input = append(input, t.Messages...)
	params.Input = responses.ResponseNewParamsInputUnion{OfInputItemList: input}
	provider.Evict(input, evict)
}

func evict(it inputItem, room *provider.Room) {
	if output := it.OfFunctionCallOutput; output != nil {
		parts := output.Output.OfResponseFunctionCallOutputItemArray
		for i, part := range slices.Backward(parts) {
			if !stays(room, cmp.Or(part.GetImageURL(), part.GetFileData())) {
				parts[i] = functionPart{OfInputText: &responses.ResponseInputTextContentParam{Text: provider.Evicted}}
			}
		}
	}
	if output := it.OfCustomToolCallOutput; output != nil {
		parts := output.Output.OfOutputContentList
		for i, part := range slices.Backward(parts) {
			if !stays(room, cmp.Or(part.GetImageURL(), part.GetFileData())) {
				parts[i] = customPart{OfInputText: &responses.ResponseInputTextParam{Text: provider.Evicted}}
			}
		}
	}
}

// AppendTo is [Turn.AppendTo] for Chat Completions.
func (t ChatTurn) AppendTo(params *openai.ChatCompletionNewParams) {
	params.Messages = append(params.Messages, t.Messages...)
	provider.Evict(params.Messages, evictFromChat)
}

func evictFromChat(message chatMessage, room *provider.Room) {
	if message.OfUser == nil {
		return
	}
	parts := message.OfUser.Content.OfArrayOfContentParts
	for i, part := range slices.Backward(parts) {
		var url *string
		switch {
		case i == 0 || parts[i-1].OfText == nil || !provider.IsCaption(parts[i-1].OfText.Text):
		case part.OfImageURL != nil:
			url = &part.OfImageURL.ImageURL.URL
		case part.OfFile != nil:
			url = &part.OfFile.File.FileData.Value
		}
		if !stays(room, url) {
			parts[i] = openai.TextContentPart(provider.Evicted)
		}
	}
}

// stays reports whether there is room for the media at url, which is nil for text.
func stays(room *provider.Room, url *string) bool {
	if url == nil {
		return true
	}
	_, data, _ := strings.Cut(*url, ";base64,")
	return room.Take(base64.StdEncoding.DecodedLen(len(data)))
}
