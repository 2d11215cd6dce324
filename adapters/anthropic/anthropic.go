// Package anthropicbatch runs the tool calls of Anthropic's Messages API
// through a [batch.Executor], on the official SDK's types.
//
// An agent's loop is:
//
//	for {
//		stream := client.Messages.NewStreaming(ctx, params)
//		turn, err := anthropicbatch.Stream(exec.Begin(ctx), stream, nil)
//		turn.AppendTo(&params)
//		if err != nil || !turn.More {
//			return err
//		}
//	}
//
// A read starts when its block stops, while the model is still writing. Other
// calls wait until the response is known to be complete.
//
// Server-side tools are not run. Their blocks go back as they came, and so do
// thinking and compaction blocks. Left out are blank text and, from a response
// that broke off, unsigned thinking and unanswered server-side calls. Blank text
// between thinking blocks becomes "...", to keep them in their places.
//
// A member of a toolset runs under the name "toolset.member". Calls made from
// code execution are answered with text alone. The SDK's Beta types are not supported.
package anthropicbatch

import (
	"errors"
	"iter"
	"regexp"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/ssestream"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/provider"
)

var (
	// ErrTruncated is wrapped by the error for a response that a token limit cut off.
	ErrTruncated = provider.ErrTruncated
	// ErrAborted is wrapped by the error for a refusal, or any other abnormal stop reason.
	ErrAborted = provider.ErrAborted
)

var dialect = provider.Dialect{
	Name:     regexp.MustCompile(`^[A-Za-z0-9_-]{1,128}$`),
	ID:       regexp.MustCompile(`^[A-Za-z0-9_-]+$`),
	Property: regexp.MustCompile(`^[A-Za-z0-9_.-]{1,64}$`),
}

// A Turn is one response and what became of its calls. It is valid beside an error too.
type Turn struct {
	// Response is the message, as far as it arrived.
	Response *anthropic.Message
	// Results has one result for each tool_use block, in order.
	Results []batch.Result
	// Messages is what to append to the conversation: the assistant's turn, then
	// a message with the results. It is empty after [ErrAborted], since the API
	// wants such a turn discarded.
	Messages []anthropic.MessageParam
	// Outputs is the end of Messages that holds the results.
	Outputs []anthropic.MessageParam
	// More reports that the model awaits another request, because it called a
	// tool or the API interrupted its turn (pause_turn, compaction).
	More bool
	// Paused reports that a call has [batch.StatusPaused]. Messages then ends with
	// the calls, Outputs is empty, and More is false. Store the conversation, and go
	// on with [Resume].
	Paused bool
}

// Tools converts definitions for MessageNewParams.Tools. It fits their schemas
// and checks their names as [provider.Tools] does.
func Tools(definitions []batch.Definition) ([]anthropic.ToolUnionParam, error) {
	return provider.Tools(definitions, dialect, func(d batch.Definition, schema map[string]any) anthropic.ToolUnionParam {
		tool := anthropic.ToolParam{Name: d.Name, InputSchema: param.Override[anthropic.ToolInputSchemaParam](schema)}
		if d.Description != "" {
			tool.Description = anthropic.String(d.Description)
		}
		return anthropic.ToolUnionParam{OfTool: &tool}
	})
}

// Stream adds the calls of stream to b as they complete. It closes the stream,
// finishes b, and returns when every call has its result.
//
// onEvent may be nil. It sees each event on the calling goroutine, and ends the
// response by returning an error.
//
// The error is nil if the response was complete; a tool's failure is only in
// Turn.Results. Otherwise the calls that had not started are skipped, which by
// default includes all but reads.
func Stream(b *batch.Batch, stream *ssestream.Stream[anthropic.MessageStreamEventUnion], onEvent func(anthropic.MessageStreamEventUnion) error) (Turn, error) {
	return consume(b, provider.Events(stream), onEvent)
}

func consume(b *batch.Batch, events iter.Seq2[event, error], onEvent func(event) error) (Turn, error) {
	a := &assembler{response: provider.NewResponse(b, dialect), message: new(anthropic.Message)}
	results, err := provider.Consume(a.response, a, events, onEvent)
	if !errors.Is(err, provider.ErrTooLarge) { // the SDK would copy the text several times
		a.close()
	}
	return a.turn(results, err), err
}

// Run is [Stream] for a whole message, which it does not change. If the message
// is not complete, none of its calls runs.
func Run(b *batch.Batch, message *anthropic.Message) (Turn, error) {
	a := &assembler{response: provider.NewResponse(b, dialect), message: message, ended: true}
	a.adopt()
	results, err := a.response.Finish(a.Verdict())
	return a.turn(results, err), err
}
