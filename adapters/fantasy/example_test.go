package fantasybatch_test

import (
	"context"
	"fmt"
	"log"

	"charm.land/fantasy"

	fantasybatch "github.com/toolbatch/toolbatch/adapters/fantasy"
	"github.com/toolbatch/toolbatch/batch"
)

func Example() {
	type input struct {
		Path string `json:"path"`
		Text string `json:"text,omitempty"`
	}
	notes := "" // stands for a file, and needs no mutex
	view := fantasy.NewAgentTool("view", "Show a file.", func(context.Context, input, fantasy.ToolCall) (fantasy.ToolResponse, error) {
		return fantasy.NewTextResponse(notes), nil
	})
	add := fantasy.NewAgentTool("add", "Add to a file.", func(_ context.Context, in input, _ fantasy.ToolCall) (fantasy.ToolResponse, error) {
		notes += in.Text
		return fantasy.NewTextResponse("added"), nil
	})
	// This model makes three calls, and answers with their results.
	model := &script{calls: []batch.Call{
		{ID: "1", Name: "add", Args: []byte(`{"path":"notes","text":"one, "}`)},
		{ID: "2", Name: "add", Args: []byte(`{"path":"notes","text":"two"}`)},
		{ID: "3", Name: "view", Args: []byte(`{"path":"notes"}`)},
	}}

	agent, err := fantasybatch.NewAgent(model, &batch.Options{
		Policy: batch.Paths,
		Tools:  map[string]batch.Tool{"view": batch.Reads("path"), "add": batch.Writes("path")},
	}, fantasy.WithTools(view, add), fantasy.WithSystemPrompt("Keep notes."))
	if err != nil {
		log.Fatal(err)
	}
	result, err := agent.Stream(context.Background(), fantasy.AgentStreamCall{Prompt: "Count to two."})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Response.Content.Text())
	// Output: added|added|one, two
}
