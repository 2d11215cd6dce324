package filejournal_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/filejournal"
)

func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "journals")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	name := filepath.Join(dir, "turn-1.jsonl")

	approved := false
	exec, err := batch.New(func(_ context.Context, call batch.Call) (batch.Output, error) {
		fmt.Println("running", call.Name)
		return batch.Output{}, nil
	}, &batch.Options{Before: func(_ context.Context, call *batch.Call) error {
		if call.Name == "Deploy" && !approved {
			return batch.ErrPause
		}
		return nil
	}})
	if err != nil {
		log.Fatal(err)
	}

	b, err := filejournal.Begin(ctx, exec, name)
	if err != nil {
		log.Fatal(err)
	}
	b.Add(batch.Call{Name: "Build"})
	b.Add(batch.Call{Name: "Deploy"})
	fmt.Println(b.Finish(nil)[1].Status)
	if err := b.Close(); err != nil {
		log.Fatal(err)
	}

	// The rest could be another process, on another day.
	approved = true
	b, err = filejournal.Resume(ctx, exec, name)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(b.Finish(nil)[1].Status)
	if err := b.Remove(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// running Build
	// paused
	// running Deploy
	// succeeded
}
