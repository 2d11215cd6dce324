package main

import (
	"context"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/batchtest"
)

func Example() {
	main()
	// Output:
	// Save "notes.txt"? Yes.
	// view: "first draft"
	// save: "saved"
	// view: "second draft"
}

var calls = []batch.Call{
	batchtest.Call("a", "view", "file", "a"),
	batchtest.Call("b", "view", "file", "b"),
	batchtest.Call("save", "save", "file", "a", "text", "new"),
}

func TestSaveWaitsForViews(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		script, rec := batchtest.NewScript(t), batchtest.NewRecorder(t)
		script.On("a").Takes(time.Second)
		script.On("b").Takes(time.Second)
		rec.Executor(script.Dispatch, &batch.Options{Tools: declarations}).Run(t.Context(), calls)
		rec.Overlapped("a", "b")
		rec.InOrder("a", "save")
	})
}

func TestDeclarationsAreTrue(t *testing.T) {
	fixture := fstest.MapFS{"a": {Data: []byte("old")}, "b": {}}
	require.NoError(t, batchtest.Check(t.Context(), fixture, calls, func(root string) (batch.Dispatcher, *batch.Options, error) {
		a := &agent{dir: root, confirm: func(context.Context, string) error { return nil }}
		return a.dispatch, &batch.Options{Tools: declarations}, nil
	}, nil))
}
