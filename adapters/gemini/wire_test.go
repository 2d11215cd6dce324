package geminibatch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"net/http/httptest"
	"reflect"
	"strings"

	"google.golang.org/genai"

	"github.com/toolbatch/toolbatch/batch"
	pt "github.com/toolbatch/toolbatch/internal/adaptertest/providertest"
)

type response = genai.GenerateContentResponse

var api = pt.API{
	Folder: "gemini", OptionalIDs: true, Frames: frames, Body: body, Parse: parse, Next: next, Resume: resume,
	Stream: func(ctx context.Context, e pt.Endpoint, b *batch.Batch, onEvent func() error) pt.Outcome {
		return outcome(Stream(b, decode(ctx, e), pt.Ignoring[*response](onEvent)))
	},
	Whole: func(ctx context.Context, e pt.Endpoint, b *batch.Batch) pt.Outcome {
		whole, err := generate(ctx, e)
		if err != nil {
			panic(err)
		}
		return outcome(Run(b, whole))
	},
}

var pipeline = pt.Pipeline[*response]{
	API: api, Decode: decode,
	Consume: func(b *batch.Batch, chunks iter.Seq2[*response, error]) ([]batch.Result, error) {
		turn, err := Stream(b, chunks, nil)
		return turn.Results, err
	},
}

// ScriptedModel starts the server of the example.
func ScriptedModel() *httptest.Server { return api.Model() }

func models(ctx context.Context, e pt.Endpoint) *genai.Models {
	client, err := genai.NewClient(ctx, &genai.ClientConfig{
		Backend: genai.BackendGeminiAPI, APIKey: "test", HTTPClient: e.Client, HTTPOptions: genai.HTTPOptions{BaseURL: e.URL},
	})
	if err != nil {
		panic(err)
	}
	return client.Models
}

func decode(ctx context.Context, e pt.Endpoint) iter.Seq2[*response, error] {
	return models(ctx, e).GenerateContentStream(ctx, "model", genai.Text("go"), nil)
}

func generate(ctx context.Context, e pt.Endpoint, more ...*genai.Content) (*response, error) {
	tools, _ := Tools(pt.Definitions)
	return models(ctx, e).GenerateContent(ctx, "model", append(genai.Text("go"), more...), &genai.GenerateContentConfig{Tools: tools})
}

func outcome(turn Turn, err error) pt.Outcome {
	return pt.Outcome{Results: turn.Results, More: turn.More, Paused: turn.Paused, Err: err, Turn: turn}
}

func next(ctx context.Context, e pt.Endpoint, outcomes ...pt.Outcome) error {
	var contents []*genai.Content
	for _, o := range outcomes {
		contents = o.Turn.(Turn).AppendTo(contents)
	}
	_, err := generate(ctx, e, contents...)
	return err
}

func candidate(reason string, parts ...string) string {
	return fmt.Sprintf(`{"candidates":[{"content":{"role":"model","parts":[%s]},"finishReason":%q}]}`, strings.Join(parts, ","), reason)
}

func chunk(parts ...string) string { return last("", parts...) }

func last(reason string, parts ...string) string { return pt.Frame("%s", candidate(reason, parts...)) }

func header(call pt.Call, rest string) string {
	return fmt.Sprintf(`{"functionCall":{"id":%q,"name":%q%s}}`, call.ID, call.Name, rest)
}

func partial(args ...string) string {
	return chunk(`{"functionCall":{"willContinue":true,"partialArgs":[` + strings.Join(args, ",") + `]}}`)
}

func piece(path, text string, more bool) string {
	return fmt.Sprintf(`{"jsonPath":%s,"stringValue":%s,"willContinue":%t}`, pt.Quote(path), pt.Quote(text), more)
}

var (
	reasons   = []string{"STOP", "MAX_TOKENS", "SAFETY"}
	beginCall = chunk(`{"functionCall":{"name":"Write","willContinue":true}}`)
	endCall   = chunk(`{"functionCall":{}}`)
	done      = last("STOP", `{"text":""}`)
)

func frames(s pt.Script) []string {
	var out []string
	for _, text := range pt.Pieces(s.Text) {
		out = append(out, chunk(`{"text":`+pt.Quote(text)+`}`))
	}
	for _, call := range s.Calls {
		if call.Path == "" {
			out = append(out, chunk(header(call, "")))
			continue
		}
		out = append(out, chunk(header(call, `,"willContinue":true`)))
		if call.Cut != pt.BeforeArguments {
			out = append(out, partial(piece("$.path", call.Path, false)))
			for _, text := range pt.Pieces(call.Content) {
				out = append(out, partial(piece("$.content", text, true)))
			}
		}
		if call.Cut == pt.Uncut {
			out = append(out, partial(piece("$.content", "", false)))
		}
		out = append(out, endCall)
	}
	return append(out, last(reasons[s.Ending], `{"text":""}`))
}

func body(s pt.Script) string {
	parts := []string{`{"text":` + pt.Quote(s.Text) + `}`}
	for _, call := range s.Calls {
		args := ""
		if call.Path != "" && call.Cut == pt.Uncut {
			args = `,"args":` + call.Arguments()
		}
		parts = append(parts, header(call, args))
	}
	return candidate(reasons[s.Ending], parts...)
}

func parse(request []byte) (p pt.Pairing, err error) {
	var r struct{ Contents []genai.Content }
	if err := json.Unmarshal(request, &r); err != nil {
		return p, err
	}
	for i, content := range r.Contents {
		for _, part := range content.Parts {
			switch call, answer := part.FunctionCall, part.FunctionResponse; {
			case reflect.ValueOf(*part).IsZero():
				return p, errors.New("a part is empty")
			case call != nil && i == 1 && content.Role == genai.RoleModel:
				args, _ := json.Marshal(call.Args)
				if call.Args == nil {
					args = []byte("{}")
				}
				p.Calls = append(p.Calls, batch.Call{ID: call.ID, Name: call.Name, Args: args})
			case answer != nil && i == 2:
				if len(content.Parts) != len(p.Calls) || answer.Name != p.Calls[len(p.Answers)].Name {
					return p, errors.New("the responses do not match the calls")
				}
				for key, text := range answer.Response {
					p.Answers = append(p.Answers, pt.Answer{ID: answer.ID, Text: text.(string), Failed: key == "error"})
				}
			}
		}
	}
	return p, nil
}

func resume(b *batch.Batch, outcomes ...pt.Outcome) pt.Outcome {
	var messages []*genai.Content
	for _, o := range outcomes {
		messages = append(messages, o.Turn.(Turn).Messages...)
	}
	return outcome(Resume(b, pt.Stored(messages, func(raw json.RawMessage) (content *genai.Content) {
		_ = json.Unmarshal(raw, &content) // it was just encoded
		return content
	})))
}
