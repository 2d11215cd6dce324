package openaibatch

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/packages/respjson"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/provider"
)

type chunk = openai.ChatCompletionChunk

// A chatAssembler follows the first choice of a Chat Completions stream. The
// SDK's accumulator would merge two calls that share an index.
type chatAssembler struct {
	response         *provider.Response
	completion       openai.ChatCompletion
	content, refusal strings.Builder
	audioID          string
	extras           extras
	finishReason     string
	calls            []*chatCall
	latest           map[int64]*chatCall // by index
}

type chatCall struct {
	*provider.Call
	wireID    string // before it was made unique
	signature json.RawMessage
	announced bool // its header came again after its arguments had closed
}

// A fragment is a delta of a function call or of a custom one.
type fragment struct {
	id, kind, name, text string
	freeform             bool
}

func newChatAssembler(b *batch.Batch) *chatAssembler {
	return &chatAssembler{response: provider.NewResponse(b), latest: map[int64]*chatCall{}}
}

func consumeChat(b *batch.Batch, chunks iter.Seq2[chunk, error], onEvent func(chunk) error) (ChatTurn, error) {
	a := newChatAssembler(b)
	return a.turn(provider.Consume(a.response, a, chunks, onEvent))
}

func (a *chatAssembler) Accept(c *chunk) error {
	whole := &a.completion
	whole.ID, whole.Model, whole.Created = cmp.Or(c.ID, whole.ID), cmp.Or(c.Model, whole.Model), cmp.Or(c.Created, whole.Created)
	if c.JSON.Usage.Valid() {
		whole.Usage = c.Usage
	}
	for i := range c.Choices {
		choice := &c.Choices[i]
		if choice.Index != 0 {
			continue
		}
		delta := &choice.Delta
		a.write(delta.Content, delta.Refusal, delta.Audio.ID, delta.JSON.ExtraFields)
		for j := range delta.ToolCalls {
			if err := a.acceptCall(&delta.ToolCalls[j]); err != nil {
				return err
			}
		}
		// Some servers give a reason with every call, so only a bad one is final.
		if choice.FinishReason != "" && finishedWell(cmp.Or(a.finishReason, "stop")) {
			a.finishReason = choice.FinishReason
		}
		if a.finishReason != "" && !finishedWell(a.finishReason) {
			a.response.Pause() // the server may have closed a call that was cut off
		}
	}
	return nil
}

func (a *chatAssembler) write(content, refusal, audioID string, fields map[string]respjson.Field) {
	a.content.WriteString(content)
	a.refusal.WriteString(refusal)
	a.audioID = cmp.Or(audioID, a.audioID)
	a.response.Keep(len(content) + len(refusal) + a.extras.add(fields))
}

func (a *chatAssembler) acceptCall(delta *openai.ChatCompletionChunkChoiceDeltaToolCall) error {
	f := fragment{id: delta.ID, kind: delta.Type, name: delta.Function.Name, text: delta.Function.Arguments}
	if raw := rawField(delta.JSON.ExtraFields, "custom"); raw != nil {
		var custom struct{ Name, Input string }
		if err := json.Unmarshal(raw, &custom); err != nil {
			return fmt.Errorf("the stream has a malformed custom tool call: %w", err)
		}
		f.name, f.text, f.freeform = custom.Name, custom.Input, true
	}
	blank := strings.TrimSpace(f.text) == ""
	call := a.latest[delta.Index]
	switch {
	case call == nil && blank && f.id == "" && f.name == "":
		return nil
	case call == nil:
		call = a.open(f)
	case call.endsAt(f, blank):
		call.End()
		if call.announced {
			f.id, f.name = cmp.Or(f.id, call.wireID), cmp.Or(f.name, call.Name)
		}
		call = a.open(f)
	case call.Started() && !blank:
		return fmt.Errorf("the arguments of a call of %q went on after their end", call.Name)
	case call.Started() || call.Closed() && call.Name != "":
		call.announced = call.announced || f.name != ""
	default:
		call.wireID = cmp.Or(call.wireID, f.id)
		call.ID = call.wireID
		if f.name != call.Name {
			a.response.Keep(len(call.Name) * len(f.name)) // joining copies
			call.Name += f.name
		}
	}
	a.latest[delta.Index] = call
	a.sign(call, delta.JSON.ExtraFields)
	if !call.Started() {
		call.Write(f.text)
	}
	if call.Closed() {
		call.End()
	}
	return nil
}

// endsAt reports whether f, on the same index, belongs to another call. An id
// alone does not tell: servers omit it, repeat it, or make one for each delta.
func (c *chatCall) endsAt(f fragment, blank bool) bool {
	otherID := f.id != "" && c.wireID != "" && f.id != c.wireID
	switch {
	case c.Name == "":
		return false
	case f.name == "":
		return c.Closed() && !blank && (c.announced || otherID)
	case otherID:
		return true
	case f.name == c.Name:
		return c.Closed() && !blank
	}
	restOfName := c.Blank() && c.wireID != "" && f.id == "" && f.kind == ""
	return !restOfName
}

func (a *chatAssembler) open(f fragment) *chatCall {
	call := &chatCall{Call: a.response.Open(f.id, f.name), wireID: f.id}
	call.Freeform = f.freeform
	a.calls = append(a.calls, call)
	if finishedWell(a.finishReason) {
		a.finishReason = "" // it was not the end after all
	}
	return call
}

// sign keeps the thought signature that Gemini's compatible endpoint puts on a call.
func (a *chatAssembler) sign(call *chatCall, fields map[string]respjson.Field) {
	if raw := rawField(fields, extraContent); raw != nil {
		call.signature = raw
		a.response.Keep(len(raw))
	}
}

// adopt takes in a whole choice.
func (a *chatAssembler) adopt(choice *openai.ChatCompletionChoice) {
	message := &choice.Message
	a.write(message.Content, message.Refusal, message.Audio.ID, message.JSON.ExtraFields)
	for i := range message.ToolCalls {
		c := &message.ToolCalls[i]
		f := fragment{id: c.ID, name: c.Function.Name, text: c.Function.Arguments}
		if c.Type == "custom" {
			f.name, f.text, f.freeform = c.Custom.Name, c.Custom.Input, true
		}
		call := a.open(f)
		call.Write(f.text)
		a.sign(call, c.AsFunction().JSON.ExtraFields)
	}
	a.finishReason = choice.FinishReason
}

func finishedWell(reason string) bool {
	return reason == "tool_calls" || reason == "stop" || reason == "function_call" || reason == "eos"
}

func (a *chatAssembler) Verdict() error {
	switch reason := a.finishReason; {
	case reason == "":
		return provider.ErrNoEnd
	case reason == "length" || reason == "model_length":
		return provider.Truncated(reason)
	case !finishedWell(reason):
		return provider.Aborted(reason)
	}
	for _, call := range a.calls {
		call.End()
	}
	return nil
}
