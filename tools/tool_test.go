package tools_test

import (
	"context"
	"errors"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/tools"
)

type copyArgs struct {
	From string `json:"from"`
	To   string `json:"to"`
}

var copyTool = tools.Tool[copyArgs]{
	Name: "Copy",
	Access: func(args copyArgs) (batch.Access, error) {
		if args.From == args.To {
			return batch.Access{}, errors.New("from and to are the same")
		}
		return batch.Access{Kind: batch.KindWrite, Reads: []string{args.From}, Writes: []string{args.To}}, nil
	},
	Run: func(_ context.Context, _ copyArgs, files tools.Files) (batch.Output, error) {
		data, err := files.Root.ReadFile(files.Reads[0])
		if err != nil {
			return batch.Output{}, err
		}
		return batch.Output{Text: files.Writes[0]}, files.Root.WriteFile(files.Writes[0], data, 0o644)
	},
}

func TestATypedToolIsCheckedAndDeclaredBeforePermissionIsAsked(t *testing.T) {
	w := newWorkspace(t, tree{"d/a": "text"}, nil)
	require.NoError(t, tools.Add(w.set, copyTool))
	var asked []batch.Access
	w = w.agent(func(opts *batch.Options) {
		opts.Before = func(ctx context.Context, call *batch.Call) error {
			bound, _ := batch.Bound(ctx, *call)
			asked = append(asked, batch.Access{Kind: bound.Kind, Reads: bound.Reads, Writes: bound.Writes})
			return nil
		}
	})
	w.fails(callOf("Copy", "from", "d/a"), `"to" is required`)
	w.fails(callOf("Copy", "from", "d/a", "to", "d/a"), "the same")
	w.fails(callOf("Copy", "from", "d/a", "to", ""), "must not be empty")
	assert.Equal(t, filepath.Join("d", "b"), w.succeeds(callOf("Copy", "from", "d/a", "to", w.path("d/b"))))
	assert.Equal(t, []batch.Access{{Kind: batch.KindWrite, Reads: []string{w.path("d/a")}, Writes: []string{w.path("d/b")}}}, asked)
	w.fails(callOf("Copy", "from", "d/a", "to", "../b"), "outside")
	assert.Equal(t, tree{"d/": "", "d/a": "text", "d/b": "text"}, w.files())
}

func TestAToolAddedLateStillWorks(t *testing.T) {
	w := newWorkspace(t, tree{"a": "text"}, nil)
	require.NoError(t, tools.Add(w.set, copyTool))
	w.succeeds(callOf("Copy", "from", "a", "to", "b"))
	assert.Equal(t, "text", w.get("b"))
}

func TestAToolRunsWithTheArgumentsThatBeforeLeft(t *testing.T) {
	w := newWorkspace(t, nil, nil).agent(func(opts *batch.Options) {
		opts.Before = func(_ context.Context, call *batch.Call) error {
			call.Args = writeOf("b", "the host's").Args
			return nil
		}
	})
	w.succeeds(writeOf("a", "the model's"))
	assert.Equal(t, tree{"b": "the host's"}, w.files())
}

func TestAddRefusesAToolThatCannotWork(t *testing.T) {
	set := newWorkspace(t, nil, nil).set
	taken := copyTool
	taken.Name = "Read"
	assert.ErrorContains(t, tools.Add(set, taken), "already has")
	assert.ErrorContains(t, tools.Add(set, tools.Tool[copyArgs]{Name: "Idle"}), "needs a Name and a Run")
	assert.ErrorContains(t, tools.Add(set, tools.Tool[int]{
		Name: "Number",
		Run:  func(context.Context, int, tools.Files) (batch.Output, error) { return batch.Output{}, nil },
	}), "must be a struct")
}
