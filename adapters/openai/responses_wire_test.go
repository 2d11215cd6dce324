package openaibatch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"net/http/httptest"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/responses"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/provider"
	pt "github.com/toolbatch/toolbatch/internal/adaptertest/providertest"
)

var api = pt.API{
	Folder: "openai-responses", KeepsNoDeltas: true, Frames: frames, Body: body, Parse: parse, Next: next, Resume: resume,
	Stream: func(ctx context.Context, e pt.Endpoint, b *batch.Batch, onEvent func() error) pt.Outcome {
		return outcome(Stream(b, service(e).NewStreaming(ctx, request()), pt.Ignoring[event](onEvent)))
	},
	Whole: func(ctx context.Context, e pt.Endpoint, b *batch.Batch) pt.Outcome {
		response, err := service(e).New(ctx, request())
		if err != nil {
			panic(err)
		}
		return outcome(Run(b, response))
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

func service(e pt.Endpoint) *responses.ResponseService {
	return new(responses.NewResponseService(options(e)...))
}

func request() responses.ResponseNewParams {
	params := responses.ResponseNewParams{Model: "model"}
	params.Tools, _ = Tools(pt.Definitions)
	params.Input.OfString = openai.String("go")
	return params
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

func added(index int, item string) string {
	return pt.Frame(`{"type":"response.output_item.added","output_index":%d,"item":%s}`, index, item)
}

func done(index int, item string) string {
	return pt.Frame(`{"type":"response.output_item.done","output_index":%d,"item":%s}`, index, item)
}

func functionCall(id, name, args, status string) string {
	return fmt.Sprintf(`{"type":"function_call","id":"fc_%s","call_id":%q,"name":%q,"arguments":%s,"status":%q}`, id, id, name, pt.Quote(args), status)
}

func message(text string) string {
	return `{"type":"message","id":"msg","role":"assistant","status":"completed","content":[{"type":"output_text","annotations":[],"text":` + pt.Quote(text) + `}]}`
}

func items(s pt.Script) []string {
	out := []string{message(s.Text)}
	for _, call := range s.Calls {
		status := "completed"
		if call.Cut != pt.Uncut && s.Ending != pt.Complete {
			status = "incomplete"
		}
		out = append(out, functionCall(call.ID, call.Name, call.Arguments(), status))
	}
	return out
}

func final(ending pt.Ending, items ...string) (status, response string) {
	status = []string{"completed", "incomplete", "incomplete"}[ending]
	details := []string{"null", `{"reason":"max_output_tokens"}`, `{"reason":"content_filter"}`}[ending]
	return status, fmt.Sprintf(`{"id":"resp","status":%q,"incomplete_details":%s,"output":[%s]}`, status, details, strings.Join(items, ","))
}

func end(ending pt.Ending, items ...string) string {
	status, response := final(ending, items...)
	return pt.Frame(`{"type":"response.%s","response":%s}`, status, response)
}

func body(s pt.Script) string {
	_, response := final(s.Ending, items(s)...)
	return response
}

func frames(s pt.Script) []string {
	out := []string{pt.Frame(`{"type":"response.created","response":{"id":"resp","status":"in_progress"}}`)}
	whole := items(s)
	for i, item := range whole {
		first, kind, text := message(""), "output_text", s.Text
		if i > 0 {
			call := s.Calls[i-1]
			first, kind, text = functionCall(call.ID, call.Name, "", "in_progress"), "function_call_arguments", call.Arguments()
		}
		out = append(out, added(i, first))
		for _, piece := range pt.Pieces(text) {
			out = append(out, pt.Frame(`{"type":"response.%s.delta","output_index":%d,"delta":%s}`, kind, i, pt.Quote(piece)))
		}
		out = append(out, done(i, item))
	}
	return append(out, end(s.Ending, whole...))
}

func parse(request []byte) (p pt.Pairing, err error) {
	var r struct{ Input []json.RawMessage }
	if err := json.Unmarshal(request, &r); err != nil {
		return p, err
	}
	for i, raw := range r.Input {
		var it struct {
			Type, Name, Arguments string
			CallID                string `json:"call_id"`
			Output                json.RawMessage
			Action                struct{ Commands []string }
		}
		_ = json.Unmarshal(raw, &it) // an item of an unknown type may have any fields
		switch it.Type {
		case "custom_tool_call", "apply_patch_call", "shell_call", "local_shell_call":
			if strings.HasPrefix(it.CallID, "server") {
				continue
			}
			p.Extra += max(len(it.Action.Commands)-1, 0)
			p.Calls = append(p.Calls, batch.Call{ID: it.CallID, Name: cmp.Or(it.Name, it.Type), Args: []byte("{}")})
		case "function_call":
			p.Calls = append(p.Calls, batch.Call{ID: it.CallID, Name: it.Name, Args: []byte(it.Arguments)})
		case "function_call_output", "custom_tool_call_output", "apply_patch_call_output", "shell_call_output", "local_shell_call_output":
			p.Answers = append(p.Answers, answer(it.CallID, it.Output))
		case "reasoning":
			if i == len(r.Input)-1 {
				return p, errors.New("no item follows the reasoning")
			}
		}
	}
	return p, nil
}

func resume(b *batch.Batch, outcomes ...pt.Outcome) pt.Outcome {
	var messages []inputItem
	for _, o := range outcomes {
		messages = append(messages, o.Turn.(Turn).Messages...)
	}
	return outcome(Resume(b, pt.Stored(messages, func(raw json.RawMessage) inputItem {
		return param.Override[inputItem](raw)
	})))
}
