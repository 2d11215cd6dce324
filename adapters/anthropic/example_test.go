package anthropicbatch_test

import (
	"context"
	"fmt"
	"log"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	anthropicbatch "github.com/toolbatch/toolbatch/adapters/anthropic"
	"github.com/toolbatch/toolbatch/batch"
)

func ExampleStream() {
	ctx := context.Background()
	server := anthropicbatch.ScriptedModel() // a loopback server of this package's tests
	defer server.Close()
	client := anthropic.NewClient(option.WithBaseURL(server.URL), option.WithAPIKey("none"))

	// The host's own dispatcher, and what it tells the model about it.
	exec, err := batch.New(func(_ context.Context, call batch.Call) (batch.Output, error) {
		path, _, err := batch.StringArg(call.Args, "path")
		return batch.Output{Text: "the text of " + path}, err
	}, nil)
	if err != nil {
		log.Fatal(err)
	}
	tools, err := anthropicbatch.Tools([]batch.Definition{{
		Name:   "Read",
		Schema: []byte(`{"type":"object","properties":{"path":{"type":"string"}}}`),
	}})
	if err != nil {
		log.Fatal(err)
	}

	params := anthropic.MessageNewParams{
		Model:     "scripted",
		MaxTokens: 4096,
		Tools:     tools,
		Messages:  []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock("Check the project."))},
	}
	for more := true; more; {
		stream := client.Messages.NewStreaming(ctx, params)
		turn, err := anthropicbatch.Stream(exec.Begin(ctx), stream, func(event anthropic.MessageStreamEventUnion) error {
			fmt.Print(event.Delta.Text)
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
