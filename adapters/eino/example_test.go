package einobatch_test

import (
	"context"
	"fmt"
	"log"

	"github.com/cloudwego/eino/components/tool"
	"github.com/cloudwego/eino/components/tool/utils"
	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/flow/agent/react"
	"github.com/cloudwego/eino/schema"

	einobatch "github.com/toolbatch/toolbatch/adapters/eino"
	"github.com/toolbatch/toolbatch/batch"
)

func Example() {
	ctx := context.Background()
	type input struct{ Path, Text string }
	notes := "" // stands for a file, and needs no mutex
	view := utils.NewTool(&schema.ToolInfo{Name: "view"}, func(context.Context, input) (string, error) {
		return notes, nil
	})
	add := utils.NewTool(&schema.ToolInfo{Name: "add"}, func(_ context.Context, in input) (string, error) {
		notes += in.Text
		return "added", nil
	})
	config := &react.AgentConfig{
		// This model makes three calls, and answers with their results.
		ToolCallingModel: script{
			{ID: "1", Name: "add", Args: []byte(`{"path":"notes","text":"one, "}`)},
			{ID: "2", Name: "add", Args: []byte(`{"path":"notes","text":"two"}`)},
			{ID: "3", Name: "view", Args: []byte(`{"path":"notes"}`)},
		},
		ToolsConfig: compose.ToolsNodeConfig{Tools: []tool.BaseTool{view, add}},
	}

	assistant, err := einobatch.NewReActAgent(ctx, config, &batch.Options{
		Policy: batch.Paths,
		Tools:  map[string]batch.Tool{"view": batch.Reads("path"), "add": batch.Writes("path")},
	})
	if err != nil {
		log.Fatal(err)
	}
	answer, err := assistant.Generate(ctx, []*schema.Message{schema.UserMessage("Count to two.")})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(answer.Content)
	// Output: added|added|one, two
}
