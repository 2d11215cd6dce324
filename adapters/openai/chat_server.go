package openaibatch

import (
	"slices"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/packages/ssestream"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/provider"
)

// A ChatServer says where a Chat Completions server departs from OpenAI's in ways
// that its responses do not show. [StreamChat] and [RunChat] use the zero value.
//
// Other departures need no setting. A server may interleave indexes, put several
// calls on one index, omit indexes or ids, repeat a call's header or a whole call,
// encode arguments twice, or send content as parts. Calls run in the order in which
// they began. Thinking parts, reasoning_content, reasoning_details (or else
// reasoning) and extra_content go back with the assistant's message.
type ChatServer struct {
	// OmitsFinishReason takes a response that ends without an error as complete.
	// A call whose JSON never closed still fails it. But a response that was cut
	// between calls, before a call's arguments or inside a custom tool's input
	// then counts as whole, and its calls run.
	OmitsFinishReason bool
	// TextOnly replaces pictures and PDFs by a note, for a model that takes none.
	TextOnly bool
}

// Stream is [StreamChat] for this server.
func (s ChatServer) Stream(b *batch.Batch, stream *ssestream.Stream[openai.ChatCompletionChunk], onEvent func(openai.ChatCompletionChunk) error) (ChatTurn, error) {
	return s.consume(b, provider.Events(stream), onEvent)
}

// Run is [RunChat] for this server.
func (s ChatServer) Run(b *batch.Batch, completion *openai.ChatCompletion) (ChatTurn, error) {
	a := s.newAssembler(b)
	if len(completion.Choices) > 0 {
		a.adopt(&completion.Choices[0])
	}
	turn, err := a.turn(a.response.Finish(a.Verdict()))
	turn.Response = completion
	if len(completion.Choices) > 0 && inParts(completion.Choices[0].Message.JSON.Content) {
		turn.Response = new(*completion)
		turn.Response.Choices = slices.Clone(completion.Choices)
		turn.Response.Choices[0].Message.Content = a.content.text.String()
	}
	return turn, err
}
