package openaibatch_test

import (
	"context"
	"fmt"
	"log"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"

	openaibatch "github.com/toolbatch/toolbatch/adapters/openai"
	"github.com/toolbatch/toolbatch/batch"
)

func ExampleStream() {
	ctx := context.Background()
	server := openaibatch.ScriptedModel() // a loopback server of this package's tests
	defer server.Close()
	client := openai.NewClient(option.WithBaseURL(server.URL), option.WithAPIKey("none"))

	// The host's own dispatcher, and what it tells the model about it.
	exec, err := batch.New(func(_ context.Context, call batch.Call) (batch.Output, error) {
		path, _, err := batch.StringArg(call.Args, "path")
		return batch.Output{Text: "the text of " + path}, err
	}, nil)
	if err != nil {
		log.Fatal(err)
	}
	tools, err := openaibatch.Tools([]batch.Definition{{
		Name:   "Read",
		Schema: []byte(`{"type":"object","properties":{"path":{"type":"string"}}}`),
	}})
	if err != nil {
		log.Fatal(err)
	}

	params := responses.ResponseNewParams{Model: "scripted", Tools: tools}
	params.Input.OfInputItemList = responses.ResponseInputParam{responses.ResponseInputItemParamOfMessage("Check the project.", "user")}
	for more := true; more; {
		stream := client.Responses.NewStreaming(ctx, params)
		turn, err := openaibatch.Stream(exec.Begin(ctx), stream, func(event responses.ResponseStreamEventUnion) error {
			if event.Type == "response.output_text.delta" {
				fmt.Print(event.Delta)
			}
			return nil
		})
		if err != nil {
			log.Fatal(err)
		}
		for _, result := range turn.Results {
			fmt.Println(result.Text())
		}
		turn.AppendTo(&params)
		more = turn.More
	}
	// Output:
	// Reading both.
	// the text of go.mod
	// the text of main.go
	// All is well.
}

func ExampleStreamChat() {
	ctx := context.Background()
	server := openaibatch.ScriptedChatModel() // a loopback server of this package's tests
	defer server.Close()
	client := openai.NewClient(option.WithBaseURL(server.URL), option.WithAPIKey("none"))

	exec, err := batch.New(func(_ context.Context, call batch.Call) (batch.Output, error) {
		return batch.Output{Text: "ran " + call.Name}, nil
	}, nil)
	if err != nil {
		log.Fatal(err)
	}
	params := openai.ChatCompletionNewParams{Model: "scripted"}
	params.Messages = append(params.Messages, openai.UserMessage("Check the project."))
	if params.Tools, err = openaibatch.ChatTools([]batch.Definition{{Name: "Read"}}); err != nil {
		log.Fatal(err)
	}
	for more := true; more; {
		turn, err := openaibatch.StreamChat(exec.Begin(ctx), client.Chat.Completions.NewStreaming(ctx, params), nil)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%q and %d calls\n", turn.Response.Choices[0].Message.Content, len(turn.Results))
		params.Messages, more = append(params.Messages, turn.Messages...), turn.More
	}
	// Output:
	// "Reading both.\n" and 2 calls
	// "All is well.\n" and 0 calls
}
