// Tutorial is the program that docs/tutorial.md builds: an agent's two tools, run
// from a stream, with a prompt before each save.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"log"
	"os"
	"path/filepath"

	"github.com/toolbatch/toolbatch/batch"
)

var declarations = map[string]batch.Tool{
	"view": batch.Reads("file"),
	"save": batch.Writes("file"),
}

type agent struct {
	dir     string
	confirm func(ctx context.Context, question string) error
}

func (a *agent) dispatch(ctx context.Context, call batch.Call) (batch.Output, error) {
	var args struct{ File, Text string }
	if err := json.Unmarshal(call.Args, &args); err != nil {
		return batch.Output{}, err
	}
	if !filepath.IsLocal(args.File) {
		return batch.Output{}, fmt.Errorf("%q is outside the folder", args.File)
	}
	path := filepath.Join(a.dir, args.File)
	switch call.Name {
	case "view":
		data, err := os.ReadFile(path)
		return batch.Output{Text: string(data)}, err
	case "save":
		err := batch.Ask(ctx, func(ctx context.Context) error {
			return a.confirm(ctx, fmt.Sprintf("Save %q?", args.File))
		})
		if err != nil {
			batch.Stop(ctx, err)
			return batch.Output{}, err
		}
		if err := os.WriteFile(path, []byte(args.Text), 0o644); err != nil {
			return batch.Output{}, err
		}
		return batch.Output{Text: "saved"}, nil
	}
	return batch.Output{}, fmt.Errorf("there is no tool named %q", call.Name)
}

// answer runs the calls of one response while it streams.
func answer(ctx context.Context, exec *batch.Executor, stream iter.Seq2[batch.Call, error]) []batch.Result {
	b := exec.Begin(ctx)
	for call, err := range stream {
		if err != nil {
			return b.Finish(err)
		}
		b.Add(call)
	}
	return b.Finish(nil)
}

// response stands for a model.
func response(yield func(batch.Call, error) bool) {
	for _, call := range []batch.Call{
		{Name: "view", Args: []byte(`{"file":"notes.txt"}`)},
		{Name: "save", Args: []byte(`{"file":"notes.txt","text":"second draft"}`)},
		{Name: "view", Args: []byte(`{"file":"notes.txt"}`)},
	} {
		if !yield(call, nil) {
			return
		}
	}
}

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "tutorial")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := os.WriteFile(filepath.Join(dir, "notes.txt"), []byte("first draft"), 0o644); err != nil {
		return err
	}
	a := &agent{dir: dir, confirm: func(_ context.Context, question string) error {
		fmt.Println(question, "Yes.")
		return nil
	}}
	exec, err := batch.New(a.dispatch, &batch.Options{Root: dir, Tools: declarations})
	if err != nil {
		return err
	}
	for _, result := range answer(ctx, exec, response) {
		fmt.Printf("%s: %q\n", result.Call.Name, result.Text())
	}
	return nil
}
