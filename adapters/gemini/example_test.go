package geminibatch_test

import (
	"context"
	"fmt"
	"log"

	"google.golang.org/genai"

	geminibatch "github.com/toolbatch/toolbatch/adapters/gemini"
	"github.com/toolbatch/toolbatch/batch"
)

func ExampleStream() {
	ctx := context.Background()
	server := geminibatch.ScriptedModel() // a loopback server of this package's tests
	defer server.Close()
	client, err := genai.NewClient(ctx, &genai.ClientConfig{
		Backend: genai.BackendGeminiAPI, APIKey: "none", HTTPOptions: genai.HTTPOptions{BaseURL: server.URL},
	})
	if err != nil {
		log.Fatal(err)
	}

	// The host's own dispatcher, and what it tells the model about it.
	exec, err := batch.New(func(_ context.Context, call batch.Call) (batch.Output, error) {
		path, _, err := batch.StringArg(call.Args, "path")
		return batch.Output{Text: "the text of " + path}, err
	}, nil)
	if err != nil {
		log.Fatal(err)
	}
	tools, err := geminibatch.Tools([]batch.Definition{{
		Name:   "Read",
		Schema: []byte(`{"type":"object","properties":{"path":{"type":"string"}}}`),
	}})
	if err != nil {
		log.Fatal(err)
	}

	contents := genai.Text("Check the project.")
	for more := true; more; {
		stream := client.Models.GenerateContentStream(ctx, "scripted", contents, &genai.GenerateContentConfig{Tools: tools})
		turn, err := geminibatch.Stream(exec.Begin(ctx), stream, func(chunk *genai.GenerateContentResponse) error {
			if len(chunk.FunctionCalls()) == 0 {
				fmt.Print(chunk.Text())
			}
			return nil
		})
		if err != nil {
			log.Fatal(err)
		}
		for _, result := range turn.Results {
			fmt.Println(result.Text())
		}
		contents = turn.AppendTo(contents)
		more = turn.More
	}
	// Output:
	// Reading both.
	// the text of go.mod
	// the text of main.go
	// All is well.
}
