// Package geminibatch runs the function calls of Google's Gemini API and of
// Vertex AI through a [batch.Executor], on the official SDK's types.
//
// An agent's loop is:
//
//	for {
//		stream := client.Models.GenerateContentStream(ctx, model, contents, config)
//		turn, err := geminibatch.Stream(exec.Begin(ctx), stream, nil)
//		contents = turn.AppendTo(contents)
//		if err != nil || !turn.More {
//			return err
//		}
//	}
//
// A read starts when its last part arrives, while the model is still writing.
// Other calls wait until the response is known to be complete.
//
// Only the first candidate is run. Each thought signature goes back on the part
// that it came on, and a call without an id goes back without one. Neighboring
// texts are joined unless one is signed. A result goes under the key "output", or
// "error" if the call failed.
//
// In streamed arguments, the SDK cannot tell a nullValue that is sent as JSON
// null from an empty string. It runs as "".
package geminibatch

import (
	"iter"
	"regexp"

	"google.golang.org/genai"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/provider"
)

var (
	// ErrTruncated is wrapped by the error for a response that a token limit cut off.
	ErrTruncated = provider.ErrTruncated
	// ErrAborted is wrapped by the error for a blocked prompt, a safety stop, a
	// malformed function call, or any other abnormal finish reason.
	ErrAborted = provider.ErrAborted
)

var dialect = provider.Dialect{Name: regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_.:-]{0,127}$`), OptionalID: true}

// A Turn is one response and what became of its calls. It is valid beside an error too.
type Turn struct {
	// Response is the response. From a stream it has the latest metadata, and
	// the first candidate with the content that Messages has.
	Response *genai.GenerateContentResponse
	// Results has one result for each function call, in order.
	Results []batch.Result
	// Messages is what to append to the contents: the model's turn with all its
	// calls, then a turn with all the responses. For models before Gemini 3,
	// which take no media in a response, a turn with the media follows.
	Messages []*genai.Content
	// Outputs is the end of Messages that holds the results.
	Outputs []*genai.Content
	// More reports that the model called a function, and so awaits another request.
	More bool
	// Paused reports that a call has [batch.StatusPaused]. Messages then ends with
	// the calls, Outputs is empty, and More is false. Store the conversation, and go
	// on with [Resume].
	Paused bool
}

// Tools converts definitions for GenerateContentConfig.Tools. It fits their
// schemas and checks their names as [provider.Tools] does.
func Tools(definitions []batch.Definition) ([]*genai.Tool, error) {
	functions, err := provider.Tools(definitions, dialect, func(d batch.Definition, schema map[string]any) *genai.FunctionDeclaration {
		return &genai.FunctionDeclaration{Name: d.Name, Description: d.Description, ParametersJsonSchema: schema}
	})
	if len(functions) == 0 {
		return nil, err
	}
	return []*genai.Tool{{FunctionDeclarations: functions}}, nil
}

// Stream adds the calls of stream to b as they complete. It finishes b, and
// returns when every call has its result.
//
// onEvent may be nil. It sees each chunk on the calling goroutine, must not
// change it, and ends the response by returning an error.
//
// The error is nil if the response was complete; a tool's failure is only in
// Turn.Results. Otherwise the calls that had not started are skipped, which by
// default includes all but reads.
func Stream(b *batch.Batch, stream iter.Seq2[*genai.GenerateContentResponse, error], onEvent func(*genai.GenerateContentResponse) error) (Turn, error) {
	a := newAssembler(b)
	return a.turn(provider.Consume(a.response, a, stream, onEvent))
}

// Run is [Stream] for a whole response, which it does not change. If the
// response is not complete, none of its calls runs.
func Run(b *batch.Batch, response *genai.GenerateContentResponse) (Turn, error) {
	a := newAssembler(b)
	err := a.Accept(&response)
	if err == nil {
		err = a.Verdict()
	}
	turn, err := a.turn(a.response.Finish(err))
	turn.Response = response
	return turn, err
}
