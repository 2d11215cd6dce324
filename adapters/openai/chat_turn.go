package openaibatch

import (
	"cmp"

	"github.com/openai/openai-go/v3"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/provider"
)

func (a *chatAssembler) turn(results []batch.Result, err error) (ChatTurn, error) {
	message := openai.ChatCompletionMessage{Role: "assistant", Content: a.content.String(), Refusal: a.refusal.String()}
	var assistant openai.ChatCompletionAssistantMessageParam
	var outputs []openai.ChatCompletionMessageParamUnion
	var attachments []openai.ChatCompletionContentPartUnionParam
	for i, call := range a.calls {
		if call.Name == "" {
			continue // the API would refuse it
		}
		sent, received := call.replay()
		assistant.ToolCalls, message.ToolCalls = append(assistant.ToolCalls, sent), append(message.ToolCalls, received)
		text, media := content(results[i])
		outputs = append(outputs, openai.ToolMessage(cmp.Or(text, "(the output follows in the user's message)"), call.ID))
		for _, m := range media {
			attachments = append(attachments, openai.TextContentPart(provider.Caption(call.Call)), mediaPart(m))
		}
	}
	if len(attachments) > 0 { // a tool message holds only text
		outputs = append(outputs, openai.UserMessage(attachments))
	}
	a.completion.Object = a.completion.Object.Default()
	a.completion.Choices = []openai.ChatCompletionChoice{{Message: message, FinishReason: a.finishReason}}
	turn := ChatTurn{Response: &a.completion, Results: results, Outputs: outputs, More: len(outputs) > 0}

	// A message needs content or calls, so a refusal goes back as content.
	text := cmp.Or(message.Content, message.Refusal)
	if text != "" || a.audioID != "" || turn.More {
		assistant.Content.OfString, assistant.Audio.ID = optional(text), a.audioID
		assistant.SetExtraFields(a.extras.fields())
		turn.Messages = append([]openai.ChatCompletionMessageParamUnion{{OfAssistant: &assistant}}, outputs...)
	}
	return turn, err
}

// replay returns the call as a request has it, and as a completion does.
func (c *chatCall) replay() (sent openai.ChatCompletionMessageToolCallUnionParam, received openai.ChatCompletionMessageToolCallUnion) {
	text := c.Replay()
	received.ID = c.ID
	if c.Freeform {
		received.Type, received.Custom.Name, received.Custom.Input = "custom", c.Name, text
		sent.OfCustom = &openai.ChatCompletionMessageCustomToolCallParam{
			ID: c.ID, Custom: openai.ChatCompletionMessageCustomToolCallCustomParam{Name: c.Name, Input: text},
		}
		return sent, received
	}
	received.Type, received.Function.Name, received.Function.Arguments = "function", c.Name, text
	sent.OfFunction = &openai.ChatCompletionMessageFunctionToolCallParam{
		ID: c.ID, Function: openai.ChatCompletionMessageFunctionToolCallFunctionParam{Name: c.Name, Arguments: text},
	}
	if c.signature != nil {
		sent.OfFunction.SetExtraFields(map[string]any{extraContent: c.signature})
	}
	return sent, received
}

func mediaPart(media batch.Media) openai.ChatCompletionContentPartUnionParam {
	if media.MIMEType == provider.PDF {
		return openai.FileContentPart(openai.ChatCompletionContentPartFileFileParam{
			FileData: openai.String(dataURL(media)), Filename: openai.String(pdfName),
		})
	}
	return openai.ImageContentPart(openai.ChatCompletionContentPartImageImageURLParam{URL: dataURL(media)})
}
