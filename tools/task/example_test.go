package task_test

import (
	"context"
	"fmt"
	"log"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/tools/task"
)

func Example() {
	dispatch := func(context.Context, batch.Call) (batch.Output, error) {
		return batch.Output{Text: "server.go:12"}, nil
	}
	team, err := task.New(dispatch, nil, task.Options{
		Kinds: []task.Kind{{Name: "explore", Tools: []string{"Read", "Grep"}}},
		// A real Run would ask a model what to call.
		Run: func(ctx context.Context, agent *task.Agent) (string, error) {
			results := agent.Executor.Run(ctx, []batch.Call{
				{Name: "Grep", Args: []byte(`{"pattern":"Listen"}`)},
				{Name: "Write", Args: []byte(`{"file_path":"notes"}`)},
			})
			return results[0].Text() + "\n" + results[1].Text(), nil
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer team.Close()

	for _, result := range team.Executor().Run(context.Background(), []batch.Call{
		{Name: "Task", Args: []byte(`{"description":"find the port","prompt":"Where do we listen?","subagent_type":"explore"}`)},
		{Name: "TaskWait"},
	}) {
		fmt.Println(result.Text())
	}
	// Output:
	// Started task-1 in the background. Call TaskWait for its report.
	// task-1 (explore, "find the port"): completed
	//   server.go:12
	//   this agent cannot use "Write"; its tools are Read, Grep
}
