// Delegates runs a parent agent and two delegates in a temporary folder that has
// nested AGENTS.md files, and prints the prompt that each agent ends up with.
// Scripts stand in for the models; the tools and the files are real.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"strings"
	"sync"
	"testing/fstest"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/preflight"
	"github.com/toolbatch/toolbatch/tools"
	"github.com/toolbatch/toolbatch/tools/task"
)

var project = fstest.MapFS{
	"AGENTS.md":        {Data: []byte("Keep changes small.\n")},
	"README.md":        {Data: []byte("A shop.\n")},
	"api/AGENTS.md":    {Data: []byte("Never remove a route.\n")},
	"api/v2/AGENTS.md": {Data: []byte("Routes here are plural nouns.\n")},
	"api/v2/routes":    {Data: []byte("GET /order\n")},
	"web/AGENTS.md":    {Data: []byte("Use the design tokens.\n")},
	"web/site.css":     {Data: []byte("a { color: #f00 }\n")},
}

// scripts holds the responses of each agent's model.
var scripts = map[string][][]batch.Call{
	"parent": {
		{
			call("Read", `{"file_path": "README.md"}`),
			call("Task", `{"subagent_type": "edit", "description": "fix the route", "prompt": "Make api/v2/routes follow the rules."}`),
			call("Task", `{"subagent_type": "explore", "description": "check the styles", "prompt": "Review web/site.css."}`),
		},
		{call("TaskWait", `{}`)},
	},
	"edit": {
		{call("Read", `{"file_path": "api/v2/routes"}`)},
		{call("Edit", `{"file_path": "api/v2/routes", "old_string": "/order", "new_string": "/orders"}`)},
	},
	"explore": {
		{call("Read", `{"file_path": "web/site.css"}`)},
		{call("Write", `{"file_path": "web/site.css", "content": ""}`)}, // not a tool of its kind
	},
}

var reports = map[string]string{
	"edit":    "Renamed /order to /orders.",
	"explore": "web/site.css has a literal color.",
}

func call(name, args string) batch.Call { return batch.Call{Name: name, Args: []byte(args)} }

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer) error {
	root, err := os.MkdirTemp("", "delegates")
	if err != nil {
		return err
	}
	defer os.RemoveAll(root)
	if err := os.CopyFS(root, project); err != nil {
		return err
	}
	set, err := tools.Open(root, nil)
	if err != nil {
		return err
	}
	defer set.Close()

	var prompt preflight.Transcript
	opts := set.Options()
	opts.Sink = &prompt

	var mu sync.Mutex
	conversations := map[string]string{}
	team, err := task.New(set.Dispatch, opts, task.Options{
		Kinds: []task.Kind{
			{Name: "edit", Description: "Makes a change.", Tools: []string{"Read", "Write", "Edit"}},
			{Name: "explore", Description: "Finds things.", Tools: []string{"Read", "Glob", "Grep"}},
		},
		Run: func(ctx context.Context, agent *task.Agent) (string, error) {
			conversation := converse(ctx, agent.Executor, agent.Transcript, scripts[agent.Kind])
			mu.Lock()
			defer mu.Unlock()
			conversations[agent.ID] = conversation
			return reports[agent.Kind], nil
		},
	})
	if err != nil {
		return err
	}
	defer team.Close()

	fmt.Fprintf(out, "=== parent\n%s", converse(ctx, team.Executor(), &prompt, scripts["parent"]))
	for _, status := range team.List() {
		fmt.Fprintf(out, "\n=== %s\n%s", status, conversations[status.ID])
	}
	return nil
}

// converse is the agent loop. It returns what the model would have been sent:
// each batch's results, and then the new entries of the agent's prompt.
func converse(ctx context.Context, exec *batch.Executor, prompt *preflight.Transcript, responses [][]batch.Call) string {
	var sent strings.Builder
	send := func(role, text string) {
		for line := range strings.Lines(text) {
			fmt.Fprintln(&sent, strings.TrimSpace(fmt.Sprintf("%-8s | %s", role, line)))
		}
	}
	for _, calls := range responses {
		for _, result := range exec.Run(ctx, calls) {
			send(result.Call.Name, result.Text())
		}
		for _, entry := range prompt.Take() {
			send("system", entry.String())
		}
	}
	return sent.String()
}
