package batch_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"path/filepath"

	"github.com/toolbatch/toolbatch/batch"
)

func echo(_ context.Context, call batch.Call) (batch.Output, error) {
	return batch.Output{Text: "ran " + call.Name}, nil
}

func Example() {
	exec, err := batch.New(echo, nil)
	if err != nil {
		log.Fatal(err)
	}
	// The two reads run together, and the edit after them.
	results := exec.Run(context.Background(), []batch.Call{
		{ID: "1", Name: "Read", Args: []byte(`{"file_path":"a.go"}`)},
		{ID: "2", Name: "Grep", Args: []byte(`{"pattern":"TODO"}`)},
		{ID: "3", Name: "Edit", Args: []byte(`{"file_path":"a.go"}`)},
	})
	for _, result := range results {
		fmt.Println(result.Call.ID, result.Status, result.Text())
	}
	// Output:
	// 1 succeeded ran Read
	// 2 succeeded ran Grep
	// 3 succeeded ran Edit
}

func ExampleExecutor_Begin() {
	exec, err := batch.New(echo, nil)
	if err != nil {
		log.Fatal(err)
	}
	b := exec.Begin(context.Background())
	b.Add(batch.Call{Name: "Write", Args: []byte(`{"file_path":"a.go"}`)})
	// The response breaks off, so the write never starts.
	for _, result := range b.Finish(errors.New("connection reset")) {
		fmt.Println(result.Status, "-", result.Text())
	}
	// Output: skipped - not run: the response broke off: connection reset
}

func ExampleBatch_Results() {
	exec, err := batch.New(echo, nil)
	if err != nil {
		log.Fatal(err)
	}
	b := exec.Begin(context.Background())
	b.Add(batch.Call{Name: "Glob"})
	b.Add(batch.Call{Name: "Bash"})
	go b.Finish(nil)
	for i, result := range b.Results() {
		fmt.Println(i, result.Text())
	}
	// Output:
	// 0 ran Glob
	// 1 ran Bash
}

// A Tool of your own can declare any number of paths.
func ExampleTool() {
	applyPatch := func(call batch.Call) (batch.Access, error) {
		var patch struct{ Files []string }
		err := json.Unmarshal(call.Args, &patch)
		return batch.Access{Kind: batch.KindWrite, Writes: patch.Files}, err
	}
	exec, err := batch.New(echo, &batch.Options{Policy: batch.Paths, Tools: map[string]batch.Tool{
		"apply_patch": applyPatch,
		"view":        batch.Reads("filename"),
	}})
	if err != nil {
		log.Fatal(err)
	}
	for i, step := range exec.Plan(context.Background(), []batch.Call{
		{Name: "apply_patch", Args: []byte(`{"files":["a.go","b.go"]}`)},
		{Name: "view", Args: []byte(`{"filename":"c.go"}`)},
		{Name: "view", Args: []byte(`{"filename":"./b.go"}`)},
	}) {
		for _, wait := range step.Waits {
			fmt.Println("call", i, "waits for", wait.Calls, "because of", filepath.Base(wait.Path))
		}
	}
	// Output: call 2 waits for [0] because of b.go
}

// Before sees a call's kind and resolved paths, and can end the batch.
func ExampleStop() {
	exec, err := batch.New(echo, &batch.Options{Before: func(ctx context.Context, call *batch.Call) error {
		if bound, _ := batch.Bound(ctx, *call); bound.Kind == batch.KindRead {
			return nil
		}
		refusal := errors.New("the user said no")
		batch.Stop(ctx, refusal)
		return refusal
	}})
	if err != nil {
		log.Fatal(err)
	}
	for _, result := range exec.Run(context.Background(), []batch.Call{{Name: "Glob"}, {Name: "Bash"}, {Name: "Grep"}}) {
		fmt.Println(result.Status, "-", result.Text())
	}
	// Output:
	// succeeded - ran Glob
	// rejected - the user said no
	// skipped - not run: the batch was stopped: the user said no
}

// A delegate tool of your own can return at once and settle later.
func ExampleStarted() {
	notes := "empty"
	dispatch := func(ctx context.Context, call batch.Call) (batch.Output, error) {
		if call.Name == "notes" {
			return batch.Output{Text: notes}, nil
		}
		settled := batch.Started(ctx)
		go func() { // a real delegate would run its own batches with batch.Detach(ctx)
			defer settled()
			notes = "written by the delegate"
		}()
		return batch.Output{Text: "started"}, nil
	}
	exec, err := batch.New(dispatch, &batch.Options{Tools: map[string]batch.Tool{
		"agent": batch.Always(batch.KindDelegate),
		"notes": batch.Always(batch.KindRead),
	}})
	if err != nil {
		log.Fatal(err)
	}
	for _, result := range exec.Run(context.Background(), []batch.Call{{Name: "agent"}, {Name: "notes"}}) {
		fmt.Println(result.Text())
	}
	// Output:
	// started
	// written by the delegate
}
