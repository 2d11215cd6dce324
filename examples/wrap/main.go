// Wrap puts toolbatch round a dispatcher that has its own tool names and its own result type.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"time"

	"github.com/toolbatch/toolbatch/batch"
)

// adopt is all that the agent in host.go needs.
func adopt(a *agent) (*batch.Executor, error) {
	return batch.New(func(ctx context.Context, call batch.Call) (batch.Output, error) {
		r, err := a.runTool(ctx, call.Name, call.Args)
		return batch.Output{Text: r.Body, Value: r}, err
	}, &batch.Options{Root: a.workspace.Name(), Policy: batch.Paths, Tools: map[string]batch.Tool{
		"view":       batch.Reads("filename"),
		"append":     batch.Writes("filename"),
		"search_web": batch.Always(batch.KindRead),
	}})
}

var response = []batch.Call{
	{Name: "append", Args: []byte(`{"filename":"todo.txt","text":", eggs"}`)},
	{Name: "append", Args: []byte(`{"filename":"todo.txt","text":", flour"}`)},
	{Name: "search_web", Args: []byte(`{"query":"pancakes"}`)},
	{Name: "view", Args: []byte(`{"filename":"missing.txt"}`)},
	{Name: "view", Args: []byte(`{"filename":"todo.txt"}`)},
}

func main() {
	if err := run(os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(out io.Writer) error {
	dir, err := os.MkdirTemp("", "toolbatch-wrap")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	workspace, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer workspace.Close()
	if err := workspace.WriteFile("todo.txt", []byte("milk"), 0o644); err != nil {
		return err
	}
	exec, err := adopt(&agent{workspace})
	if err != nil {
		return err
	}

	start := time.Now()
	for _, result := range exec.Run(context.Background(), response) {
		own, _ := result.Output.Value.(reply) // a call that never ran has no Value
		fmt.Fprintf(out, "%-10s %-9s %2d bytes  %s\n", result.Call.Name, result.Status, own.Bytes, result.Text())
	}
	fmt.Fprintf(out, "%d calls of 50ms took %v\n", len(response), time.Since(start).Round(time.Millisecond))
	return nil
}
