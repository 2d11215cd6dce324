package anthropicbatch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"net/http/httptest"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/provider"
	pt "github.com/toolbatch/toolbatch/internal/adaptertest/providertest"
)

var api = pt.API{
	Folder: "anthropic", Frames: frames, Body: body, Parse: parse, Next: next, Resume: resume,
	Stream: func(ctx context.Context, e pt.Endpoint, b *batch.Batch, onEvent func() error) pt.Outcome {
		return outcome(Stream(b, service(e).NewStreaming(ctx, request()), pt.Ignoring[event](onEvent)))
	},
	Whole: func(ctx context.Context, e pt.Endpoint, b *batch.Batch) pt.Outcome {
		message, err := service(e).New(ctx, request())
		if err != nil {
			panic(err)
		}
		return outcome(Run(b, message))
	},
}

var pipeline = pt.Pipeline[event]{
	API: api,
	Decode: func(ctx context.Context, e pt.Endpoint) iter.Seq2[event, error] {
		return provider.Events(service(e).NewStreaming(ctx, request()))
	},
	Consume: func(b *batch.Batch, events iter.Seq2[event, error]) ([]batch.Result, error) {
		turn, err := consume(b, events, nil)
		return turn.Results, err
	},
}

// ScriptedModel starts the server of the example.
func ScriptedModel() *httptest.Server { return api.Model() }

func service(e pt.Endpoint) *anthropic.MessageService {
	s := anthropic.NewMessageService(option.WithBaseURL(e.URL), option.WithHTTPClient(e.Client), option.WithAPIKey("test"), option.WithMaxRetries(0))
	return &s
}

func request() anthropic.MessageNewParams {
	tools, _ := Tools(pt.Definitions)
	prompt := []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock("go"))}
	return anthropic.MessageNewParams{Model: "model", MaxTokens: 100, Tools: tools, Messages: prompt}
}

func outcome(turn Turn, err error) pt.Outcome {
	return pt.Outcome{Results: turn.Results, More: turn.More, Paused: turn.Paused, Err: err, Turn: turn}
}

func next(ctx context.Context, e pt.Endpoint, outcomes ...pt.Outcome) error {
	params := request()
	for _, o := range outcomes {
		o.Turn.(Turn).AppendTo(&params)
	}
	_, err := service(e).New(ctx, params)
	return err
}

var (
	begin = pt.Frame(`{"type":"message_start","message":{"id":"msg","type":"message","role":"assistant","content":[],"usage":{"input_tokens":7}}}`)
	done  = pt.Frame(`{"type":"message_stop"}`)
)

func start(index int, block string) string {
	return pt.Frame(`{"type":"content_block_start","index":%d,"content_block":%s}`, index, block)
}

func toolUse(id, name, input string) string {
	return fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%q,"input":%s}`, id, name, input)
}

func delta(index int, kind, field, text string) string {
	return pt.Frame(`{"type":"content_block_delta","index":%d,"delta":{"type":"%s_delta",%q:%s}}`, index, kind, field, pt.Quote(text))
}

func input(index int, text string) string { return delta(index, "input_json", "partial_json", text) }

func stop(index int) string { return pt.Frame(`{"type":"content_block_stop","index":%d}`, index) }

func because(reason string) string {
	return pt.Frame(`{"type":"message_delta","delta":{"stop_reason":%q},"usage":{"output_tokens":9}}`, reason)
}

func stopReason(s pt.Script) string {
	if s.Ending == pt.Complete && len(s.Calls) == 0 {
		return "end_turn"
	}
	return []string{"tool_use", "max_tokens", "refusal"}[s.Ending]
}

func frames(s pt.Script) []string {
	out := []string{begin, start(0, `{"type":"text","text":""}`)}
	for _, piece := range pt.Pieces(s.Text) {
		out = append(out, delta(0, "text", "text", piece))
	}
	out = append(out, stop(0))
	for i, call := range s.Calls {
		out = append(out, start(i+1, toolUse(call.ID, call.Name, "{}")), input(i+1, ""))
		for _, piece := range pt.Pieces(call.Arguments()) {
			out = append(out, input(i+1, piece))
		}
		out = append(out, stop(i+1))
	}
	return append(out, because(stopReason(s)), done)
}

func body(s pt.Script) string {
	blocks := []string{`{"type":"text","text":` + pt.Quote(s.Text) + `}`}
	for _, call := range s.Calls {
		args := call.Arguments()
		if !json.Valid([]byte(args)) {
			args = "{}"
		}
		blocks = append(blocks, toolUse(call.ID, call.Name, args))
	}
	return fmt.Sprintf(`{"type":"message","role":"assistant","content":[%s],"stop_reason":%q}`, strings.Join(blocks, ","), stopReason(s))
}

type wireBlock struct {
	Type, ID, Name, Text string
	ToolUseID            string `json:"tool_use_id"`
	IsError              bool   `json:"is_error"`
	Input, Content       json.RawMessage
}

func parse(request []byte) (p pt.Pairing, err error) {
	var r struct {
		Messages []struct {
			Role    string
			Content []json.RawMessage
		}
	}
	if err := json.Unmarshal(request, &r); err != nil {
		return p, err
	}
	for _, message := range r.Messages {
		if len(message.Content) == 0 {
			return p, errors.New("a message is empty")
		}
		for i, raw := range message.Content {
			var b wireBlock
			_ = json.Unmarshal(raw, &b) // a block of an unknown type may have any fields
			switch {
			case b.Type == "text" && strings.TrimSpace(b.Text) == "":
				return p, errors.New("a text is blank")
			case b.Type == "tool_use" && message.Role == "assistant":
				p.Calls = append(p.Calls, batch.Call{ID: b.ID, Name: b.Name, Args: b.Input})
			case b.Type == "tool_result" && message.Role == "user":
				var content []wireBlock
				if err := json.Unmarshal(b.Content, &content); err != nil || i != len(p.Answers) {
					return p, errors.New("a result is malformed, or not first in its message")
				}
				p.Answers = append(p.Answers, pt.Answer{ID: b.ToolUseID, Text: content[0].Text, Failed: b.IsError})
			}
		}
	}
	return p, nil
}

func resume(b *batch.Batch, outcomes ...pt.Outcome) pt.Outcome {
	var messages []anthropic.MessageParam
	for _, o := range outcomes {
		messages = append(messages, o.Turn.(Turn).Messages...)
	}
	return outcome(Resume(b, pt.Stored(messages, func(raw json.RawMessage) anthropic.MessageParam {
		return param.Override[anthropic.MessageParam](raw)
	})))
}
