package batchtest_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing/fstest"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/batchtest"
)

func ExampleCheck() {
	// The lint tool is declared a read, but it leaves a cache behind.
	open := func(root string) (batch.Dispatcher, *batch.Options, error) {
		lint := func(context.Context, batch.Call) (batch.Output, error) {
			return batch.Output{Text: "ok"}, os.WriteFile(filepath.Join(root, ".lintcache"), nil, 0o644)
		}
		return lint, &batch.Options{Tools: map[string]batch.Tool{"lint": batch.Reads("file")}}, nil
	}
	fixture := fstest.MapFS{"main.go": {Data: []byte("package main\n")}}
	calls := []batch.Call{batchtest.Call("1", "lint", "file", "main.go")}

	fmt.Println(batchtest.Check(context.Background(), fixture, calls, open, nil))
	// Output: batchtest: call 0 ("lint") is declared a read, but changed ".lintcache": a read must change nothing
}
