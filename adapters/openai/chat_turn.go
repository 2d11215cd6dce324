package openaibatch

import (
	"cmp"
	"encoding/json"
	"errors"

	"github.com/openai/openai-go/v3"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/provider"
)

type chatMessage = openai.ChatCompletionMessageParamUnion

func (a *chatAssembler) turn(results []batch.Result, err error) (ChatTurn, error) {
	if errors.Is(err, provider.ErrTooLarge) {
		return ChatTurn{Response: &a.completion, Results: results}, err
	}
	message := openai.ChatCompletionMessage{Role: "assistant", Content: a.content.text.String(), Refusal: a.refusal.String()}
	var assistant openai.ChatCompletionAssistantMessageParam
	for _, call := range a.calls {
		if !call.Dropped() && call.Name != "" { // the API would refuse a call with no name
			sent, received := call.replay()
			assistant.ToolCalls, message.ToolCalls = append(assistant.ToolCalls, sent), append(message.ToolCalls, received)
		}
	}
	a.completion.Object = a.completion.Object.Default()
	a.completion.Choices = []openai.ChatCompletionChoice{{Message: message, FinishReason: a.finishReason}}
	turn := ChatTurn{Response: &a.completion, Results: results, Outputs: a.outputs(results), Paused: a.response.Paused()}
	turn.More = len(turn.Outputs) > 0

	// A message needs content or calls, so a refusal goes back as content.
	text := cmp.Or(message.Content, message.Refusal)
	if text != "" || a.audioID != "" || len(assistant.ToolCalls) > 0 {
		assistant.Content.OfString, assistant.Audio.ID = optional(text), a.audioID
		fields := a.extras.fields()
		if parts := a.content.parts(); parts != nil {
			fields["content"] = json.RawMessage(encode(parts))
		}
		assistant.SetExtraFields(fields)
		turn.Messages = append([]chatMessage{{OfAssistant: &assistant}}, turn.Outputs...)
	}
	return turn, err
}

// outputs returns a tool message for each call. Those hold only text, so media follows.
func (a *chatAssembler) outputs(results []batch.Result) []chatMessage {
	if a.response.Paused() {
		return nil
	}
	var outputs []chatMessage
	var attachments []openai.ChatCompletionContentPartUnionParam
	for i, answer := range provider.Answers(results, !a.server.TextOnly) {
		call := a.response.Calls()[i]
		if call.Name == "" {
			continue
		}
		outputs = append(outputs, openai.ToolMessage(cmp.Or(flagged(answer), "(the output follows in the user's message)"), call.ID))
		for _, m := range answer.Media {
			attachments = append(attachments, openai.TextContentPart(call.Caption()), mediaPart(m))
		}
	}
	if len(attachments) == 0 {
		return outputs
	}
	// Mistral refuses a user's message straight after a tool's.
	return append(outputs, openai.AssistantMessage("I will look at the attached output."), openai.UserMessage(attachments))
}

// replay returns the call as a request has it, and as a completion does.
func (c *chatCall) replay() (sent openai.ChatCompletionMessageToolCallUnionParam, received openai.ChatCompletionMessageToolCallUnion) {
	text := c.Replay()
	received.ID = c.ID
	if c.Freeform {
		received.Type, received.Custom.Name, received.Custom.Input = "custom", c.Name, text
		sent.OfCustom = &openai.ChatCompletionMessageCustomToolCallParam{
			ID: c.ID, Custom: openai.ChatCompletionMessageCustomToolCallCustomParam{Name: c.ReplayName(), Input: text},
		}
		return sent, received
	}
	received.Type, received.Function.Name, received.Function.Arguments = "function", c.Name, text
	sent.OfFunction = &openai.ChatCompletionMessageFunctionToolCallParam{
		ID: c.ID, Function: openai.ChatCompletionMessageFunctionToolCallFunctionParam{Name: c.ReplayName(), Arguments: text},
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
