// Package openaibatch runs the tool calls of OpenAI's Responses and Chat
// Completions APIs, and of servers that speak them, through a [batch.Executor],
// on the official SDK's types.
//
// An agent's loop on Chat Completions is:
//
//	for {
//		stream := client.Chat.Completions.NewStreaming(ctx, params)
//		turn, err := openaibatch.StreamChat(exec.Begin(ctx), stream, nil)
//		turn.AppendTo(&params)
//		if err != nil || !turn.More {
//			return err
//		}
//	}
//
// On Responses it is the same with [Stream]. A read starts when its arguments
// are complete, while the model is still writing. Other calls wait until the
// response is known to be complete.
//
// A custom tool, whose input is any text, gets the arguments {"input": text}.
// A tool in a namespace runs under the name "namespace.tool". The text of a failed
// result starts with "Error: ".
//
// # The API's own tools
//
// On Responses, patch and shell items run in their place among the other calls,
// in shapes that the built-in tools take, and get their own kind of output item:
//
//	apply_patch_call  apply_patch {"input": "*** Begin Patch\n…"}
//	shell_call        Bash {"command": …, "timeout": ms, "separate_stderr": true}, for each command
//	local_shell_call  Bash {"command": …, "timeout": ms}, with the words quoted for a shell
//
// A command's outcome is read from an Output.Value that encodes as {"exit_code": n,
// "timed_out": bool, "stdout": …, "stderr": …}. Without one, the text is its standard
// output, and an error is exit code 1 unless it has an ExitCode method.
//
// What the server has run itself only goes back: a shell call in a container, and
// a custom tool that the request did not offer, which is how xAI reports a search.
package openaibatch

import (
	"encoding/base64"
	"regexp"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/packages/ssestream"
	"github.com/openai/openai-go/v3/responses"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/provider"
)

var (
	// ErrTruncated is wrapped by the error for a response that a token limit cut off.
	ErrTruncated = provider.ErrTruncated
	// ErrAborted is wrapped by the error for a response that failed, was filtered, or ended abnormally.
	ErrAborted = provider.ErrAborted
)

var dialect = provider.Dialect{Name: regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)}

// A Turn is one response of the Responses API and what became of its calls.
// It is valid beside an error too.
type Turn struct {
	// Response is the last state that the server reported, or zero if there was none.
	Response *responses.Response
	// Results has one result for each call that was ours to run, in order. A
	// shell_call has one for each of its commands.
	Results []batch.Result
	// Messages is what to append to the input: the response's items, then the results.
	Messages []responses.ResponseInputItemUnionParam
	// Outputs is the end of Messages that holds the results. It is all that a
	// request with PreviousResponseID needs.
	Outputs []responses.ResponseInputItemUnionParam
	// More reports that the model called a tool, and so awaits another request.
	More bool
	// Paused reports that a call has [batch.StatusPaused]. Messages then ends with
	// the calls, Outputs is empty, and More is false. Store the conversation, and go
	// on with [Resume].
	Paused bool
}

// A ChatTurn is a [Turn] of Chat Completions. Only the first choice is run.
type ChatTurn struct {
	// Response is the completion. From a stream it has the usage and the first
	// choice as far as it arrived, with the calls that Messages has.
	Response *openai.ChatCompletion
	// Results has one result for each tool call, in order.
	Results []batch.Result
	// Messages is what to append to the conversation: the assistant's message, a
	// tool message for each call, and if results have media, a short message from
	// the assistant and one from the user that holds it.
	Messages []openai.ChatCompletionMessageParamUnion
	// Outputs is the end of Messages that holds the results.
	Outputs []openai.ChatCompletionMessageParamUnion
	// More reports that the model called a tool, and so awaits another request.
	More bool
	// Paused reports that a call has [batch.StatusPaused]. Messages then ends with
	// the calls, Outputs is empty, and More is false. Store the conversation, and go
	// on with [ResumeChat].
	Paused bool
}

// Tools converts definitions for ResponseNewParams.Tools. It turns strict mode
// off, which allows no optional argument. It fits their schemas and checks their
// names as [provider.Tools] does.
func Tools(definitions []batch.Definition) ([]responses.ToolUnionParam, error) {
	return provider.Tools(definitions, dialect, func(d batch.Definition, schema map[string]any) responses.ToolUnionParam {
		return responses.ToolUnionParam{OfFunction: &responses.FunctionToolParam{
			Name: d.Name, Description: optional(d.Description), Parameters: schema, Strict: openai.Bool(false),
		}}
	})
}

// ChatTools is [Tools] for ChatCompletionNewParams.Tools.
func ChatTools(definitions []batch.Definition) ([]openai.ChatCompletionToolUnionParam, error) {
	return provider.Tools(definitions, dialect, func(d batch.Definition, schema map[string]any) openai.ChatCompletionToolUnionParam {
		return openai.ChatCompletionFunctionTool(openai.FunctionDefinitionParam{
			Name: d.Name, Description: optional(d.Description), Parameters: schema,
		})
	})
}

// Stream adds the function, custom tool, patch and shell calls of stream to b as
// they complete. It closes the stream, finishes b, and returns when every call has
// its result. Items of other types go back as they came, so the host must answer
// those that it asked for, such as a computer_call.
//
// onEvent may be nil. It sees each event on the calling goroutine, and ends the
// response by returning an error.
//
// The error is nil if the response was complete; a tool's failure is only in
// Turn.Results. Otherwise the calls that had not started are skipped, which by
// default includes all but reads.
func Stream(b *batch.Batch, stream *ssestream.Stream[responses.ResponseStreamEventUnion], onEvent func(responses.ResponseStreamEventUnion) error) (Turn, error) {
	return consume(b, provider.Events(stream), onEvent)
}

// Run is [Stream] for a whole response, which it does not change. If the
// response is not complete, none of its calls runs.
func Run(b *batch.Batch, response *responses.Response) (Turn, error) {
	a := newAssembler(b)
	a.end(response, response.Status)
	return a.turn(a.response.Finish(a.Verdict()))
}

// StreamChat is [Stream] for Chat Completions. This API marks no call's end, so
// a call is complete when its arguments close as a JSON object.
func StreamChat(b *batch.Batch, stream *ssestream.Stream[openai.ChatCompletionChunk], onEvent func(openai.ChatCompletionChunk) error) (ChatTurn, error) {
	return ChatServer{}.Stream(b, stream, onEvent)
}

// RunChat is [Run] for Chat Completions.
func RunChat(b *batch.Batch, completion *openai.ChatCompletion) (ChatTurn, error) {
	return ChatServer{}.Run(b, completion)
}

func optional(s string) param.Opt[string] {
	if s == "" {
		return param.Opt[string]{}
	}
	return openai.String(s)
}

// flagged returns the text to send for a result. Neither API has a flag for failure.
func flagged(answer provider.Answer) string {
	if answer.Failed {
		return "Error: " + answer.Text
	}
	return answer.Text
}

// pdfName is made up, since a file needs a name and media has none.
const pdfName = "output.pdf"

func dataURL(media batch.Media) string {
	return "data:" + media.MIMEType + ";base64," + base64.StdEncoding.EncodeToString(media.Data)
}
