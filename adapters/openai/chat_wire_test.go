package openaibatch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"net/http/httptest"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/param"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/provider"
	pt "github.com/toolbatch/toolbatch/internal/adaptertest/providertest"
)

var chat = pt.API{
	Folder: "openai-chat", Frames: chatFrames, Body: chatBody, Parse: parseChat, Next: chatNext, Resume: resumeChat,
	Stream: func(ctx context.Context, e pt.Endpoint, b *batch.Batch, onEvent func() error) pt.Outcome {
		return chatOutcome(StreamChat(b, completions(e).NewStreaming(ctx, chatRequest()), pt.Ignoring[chunk](onEvent)))
	},
	Whole: func(ctx context.Context, e pt.Endpoint, b *batch.Batch) pt.Outcome {
		completion, err := completions(e).New(ctx, chatRequest())
		if err != nil {
			panic(err)
		}
		return chatOutcome(RunChat(b, completion))
	},
}

var chatPipeline = pt.Pipeline[chunk]{
	API: chat,
	Decode: func(ctx context.Context, e pt.Endpoint) iter.Seq2[chunk, error] {
		return provider.Events(completions(e).NewStreaming(ctx, chatRequest()))
	},
	Consume: func(b *batch.Batch, chunks iter.Seq2[chunk, error]) ([]batch.Result, error) {
		turn, err := ChatServer{}.consume(b, chunks, nil)
		return turn.Results, err
	},
}

// ScriptedChatModel starts the server of the example.
func ScriptedChatModel() *httptest.Server { return chat.Model() }

func options(e pt.Endpoint) []option.RequestOption {
	return []option.RequestOption{option.WithBaseURL(e.URL), option.WithHTTPClient(e.Client), option.WithMaxRetries(0)}
}

func completions(e pt.Endpoint) *openai.ChatCompletionService {
	return new(openai.NewChatCompletionService(options(e)...))
}

func chatRequest() openai.ChatCompletionNewParams {
	tools, _ := ChatTools(pt.Definitions)
	prompt := []openai.ChatCompletionMessageParamUnion{openai.SystemMessage("help"), openai.UserMessage("go")}
	return openai.ChatCompletionNewParams{Model: "model", Tools: tools, Messages: prompt}
}

func chatOutcome(turn ChatTurn, err error) pt.Outcome {
	return pt.Outcome{Results: turn.Results, More: turn.More, Paused: turn.Paused, Err: err, Turn: turn}
}

func chatNext(ctx context.Context, e pt.Endpoint, outcomes ...pt.Outcome) error {
	params := chatRequest()
	for _, o := range outcomes {
		o.Turn.(ChatTurn).AppendTo(&params)
	}
	_, err := completions(e).New(ctx, params)
	return err
}

func delta(fields string) string {
	return pt.Frame(`{"id":"c","choices":[{"index":0,"delta":{%s}}]}`, fields)
}

func finish(reason string) string {
	return pt.Frame(`{"id":"c","choices":[{"index":0,"delta":{},"finish_reason":%q}]}`, reason)
}

func function(id, name, args string) string {
	return fmt.Sprintf(`"id":%q,"type":"function","function":{"name":%q,"arguments":%s}`, id, name, pt.Quote(args))
}

func head(index int, id, name, args string) string {
	return delta(fmt.Sprintf(`"tool_calls":[{"index":%d,%s}]`, index, function(id, name, args)))
}

func more(index int, args string) string {
	return delta(fmt.Sprintf(`"tool_calls":[{"index":%d,"function":{"arguments":%s}}]`, index, pt.Quote(args)))
}

var finishReasons = []string{"tool_calls", "length", "content_filter"}

func chatFrames(s pt.Script) []string {
	out := []string{delta(`"role":"assistant"`)}
	for _, piece := range pt.Pieces(s.Text) {
		out = append(out, delta(`"content":`+pt.Quote(piece)))
	}
	for i, call := range s.Calls {
		out = append(out, head(i, call.ID, call.Name, ""))
		for _, piece := range pt.Pieces(call.Arguments()) {
			out = append(out, more(i, piece))
		}
	}
	return append(out, finish(finishReasons[s.Ending]))
}

func completion(reason, message string) string {
	return fmt.Sprintf(`{"choices":[{"finish_reason":%q,"message":{"role":"assistant",%s}}]}`, reason, message)
}

func chatBody(s pt.Script) string {
	var calls []string
	for _, call := range s.Calls {
		calls = append(calls, "{"+function(call.ID, call.Name, call.Arguments())+"}")
	}
	return completion(finishReasons[s.Ending], `"content":`+pt.Quote(s.Text)+`,"tool_calls":[`+strings.Join(calls, ",")+`]`)
}

func answer(id string, output json.RawMessage) pt.Answer {
	var text string
	_ = json.Unmarshal(output, &text) // with media it is a list, which tests read whole
	text, failed := strings.CutPrefix(text, "Error: ")
	return pt.Answer{ID: id, Text: text, Failed: failed}
}

func parseChat(request []byte) (p pt.Pairing, err error) {
	var r struct {
		Messages []struct {
			Role           string
			Content, Audio json.RawMessage
			CallID         string `json:"tool_call_id"`
			Calls          []struct {
				ID, Type         string
				Function, Custom struct{ Name, Arguments string }
			} `json:"tool_calls"`
		}
	}
	if err := json.Unmarshal(request, &r); err != nil {
		return p, err
	}
	for i, m := range r.Messages {
		switch {
		case m.Role == "user" && i > 0 && r.Messages[i-1].Role == "tool":
			return p, errors.New("a user's message follows a tool's")
		case m.Role == "tool":
			p.Answers = append(p.Answers, answer(m.CallID, m.Content))
		case len(p.Answers) != len(p.Calls):
			return p, errors.New("a message comes between calls and their results")
		case m.Content == nil && m.Audio == nil && len(m.Calls) == 0:
			return p, errors.New("a message is empty")
		}
		for _, c := range m.Calls {
			if c.Type == "custom" {
				c.Function.Name, c.Function.Arguments = c.Custom.Name, "{}"
			}
			p.Calls = append(p.Calls, batch.Call{ID: c.ID, Name: c.Function.Name, Args: []byte(c.Function.Arguments)})
		}
	}
	return p, nil
}

func resumeChat(b *batch.Batch, outcomes ...pt.Outcome) pt.Outcome {
	var messages []chatMessage
	for _, o := range outcomes {
		messages = append(messages, o.Turn.(ChatTurn).Messages...)
	}
	return chatOutcome(ResumeChat(b, pt.Stored(messages, func(raw json.RawMessage) chatMessage {
		return param.Override[chatMessage](raw)
	})))
}
