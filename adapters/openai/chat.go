package openaibatch

import (
	"cmp"
	"iter"
	"slices"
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
	server       ChatServer
	response     *provider.Response
	completion   openai.ChatCompletion
	begun        bool // the first choice has appeared
	content      chatContent
	refusal      strings.Builder
	audioID      string
	extras       extras
	finishReason string
	finishedAt   int // how many calls had begun by then
	calls        []*chatCall
	latest       map[int64]*chatCall // by index
}

func (s ChatServer) newAssembler(b *batch.Batch) *chatAssembler {
	return &chatAssembler{server: s, response: provider.NewResponse(b, dialect), latest: map[int64]*chatCall{}}
}

func (s ChatServer) consume(b *batch.Batch, chunks iter.Seq2[chunk, error], onEvent func(chunk) error) (ChatTurn, error) {
	a := s.newAssembler(b)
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
		a.content.add(delta.Content, delta.JSON.Content)
		a.write(delta.Content, delta.Refusal, delta.Audio.ID, delta.JSON.ExtraFields)
		for j := range delta.ToolCalls {
			if err := a.acceptCall(&delta.ToolCalls[j]); err != nil {
				return err
			}
		}
		// Some servers give a reason with every call, so only a bad one is final.
		if choice.FinishReason != "" && finishedWell(cmp.Or(a.finishReason, "stop")) {
			a.finishReason, a.finishedAt = choice.FinishReason, len(a.calls)
		}
		if a.finishReason != "" && !finishedWell(a.finishReason) {
			a.response.Hold() // the server may have closed a call that was cut off
		}
	}
	return nil
}

func (a *chatAssembler) write(content, refusal, audioID string, fields map[string]respjson.Field) {
	a.begun = true
	a.refusal.WriteString(refusal)
	a.audioID = cmp.Or(audioID, a.audioID)
	a.response.Keep(len(content) + len(refusal) + a.extras.add(fields))
}

// adopt takes in a whole choice.
func (a *chatAssembler) adopt(choice *openai.ChatCompletionChoice) {
	message := &choice.Message
	a.content.add(message.Content, message.JSON.Content)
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
	a.finishReason, a.finishedAt = choice.FinishReason, len(a.calls)
}

func finishedWell(reason string) bool {
	return reason == "tool_calls" || reason == "stop" || reason == "function_call" || reason == "eos"
}

func (a *chatAssembler) Verdict() error {
	// A new call after a good reason shows that it was not the end after all.
	if finishedWell(a.finishReason) && slices.ContainsFunc(a.calls[a.finishedAt:], func(c *chatCall) bool { return !c.Dropped() }) {
		a.finishReason = ""
	}
	switch reason := a.finishReason; {
	case reason == "" && a.begun && a.server.OmitsFinishReason:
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
