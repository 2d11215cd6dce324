package tools_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/tools"
)

type listArgs struct {
	Paths []string `json:"paths"`
}

// sortTool sorts the very slice that it declared.
var sortTool = tools.Tool[listArgs]{
	Name: "Sort",
	Access: func(args listArgs) (batch.Access, error) {
		return batch.Access{Kind: batch.KindRead, Reads: args.Paths}, nil
	},
	Run: func(_ context.Context, args listArgs, _ tools.Files) (batch.Output, error) {
		first := args.Paths[0]
		slices.Sort(args.Paths)
		return batch.Output{Text: first}, nil
	},
}

func TestEqualCallsShareNoArguments(t *testing.T) {
	w := newWorkspace(t, nil, nil)
	require.NoError(t, tools.Add(w.set, sortTool))
	var names []string
	for i := 99; i >= 0; i-- {
		names = append(names, fmt.Sprintf("folder/file%02d.go", i))
	}
	w = w.agent(func(opts *batch.Options) {
		opts.Wrap = func(next batch.Dispatcher) batch.Dispatcher { // as a retry does
			return func(ctx context.Context, call batch.Call) (batch.Output, error) {
				_, err := next(ctx, call)
				assert.NoError(t, err)
				return next(ctx, call)
			}
		}
	})
	for range 20 {
		for _, result := range w.run(slices.Repeat([]batch.Call{callOf("Sort", "paths", names)}, 4)...) {
			require.Equal(t, names[0], result.Text())
		}
	}
}

func TestArgumentsAreDecodedOnceAndLetGo(t *testing.T) {
	type textArgs struct {
		Text *string `json:"text"`
	}
	w := newWorkspace(t, nil, nil)
	var first atomic.Pointer[weak.Pointer[string]]
	require.NoError(t, tools.Add(w.set, tools.Tool[textArgs]{
		Name: "Large",
		Access: func(args textArgs) (batch.Access, error) {
			first.CompareAndSwap(nil, new(weak.Make(args.Text)))
			return batch.Access{}, nil
		},
		Run: func(_ context.Context, args textArgs, _ tools.Files) (batch.Output, error) {
			return batch.Output{Value: first.Swap(nil).Value() == args.Text}, nil
		},
	}))
	call := callOf("Large", "text", strings.Repeat("x", 4096))
	assert.Equal(t, true, w.agent(func(*batch.Options) {}).do(call).Output.Value)

	w.agent(func(opts *batch.Options) {
		opts.Before = func(context.Context, *batch.Call) error { return errors.New("denied") }
	}).fails(call, "denied")
	for i := 0; i < 100 && first.Load().Value() != nil; i++ {
		runtime.GC()
	}
	assert.Nil(t, first.Load().Value(), "the arguments of a rejected call are still held")
}

func TestArgumentsChangedInPlaceAreDecodedAgain(t *testing.T) {
	redact := func(call batch.Call) { copy(call.Args[bytes.Index(call.Args, []byte("secret")):], "******") }
	for _, hook := range []func(*batch.Options){
		func(opts *batch.Options) {
			opts.Before = func(_ context.Context, call *batch.Call) error {
				redact(*call)
				return nil
			}
		},
		func(opts *batch.Options) {
			opts.Wrap = func(next batch.Dispatcher) batch.Dispatcher {
				return func(ctx context.Context, call batch.Call) (batch.Output, error) {
					redact(call)
					return next(ctx, call)
				}
			}
		},
	} {
		w := newWorkspace(t, nil, nil).agent(hook)
		w.succeeds(writeOf("f", "a secret"))
		assert.Equal(t, "a ******", w.get("f"))
	}
}

func TestAPathThatCannotBeUsedIsRejectedBeforeAnyPromptOrLock(t *testing.T) {
	locker := new(countingLocker)
	w := newWorkspace(t, tree{"../other/f": "old", "secret": "old"}, nil)
	w = w.reopened(&tools.Options{Locker: locker, Deny: func(path string) bool { return path == w.path("secret") }})
	require.NoError(t, tools.Add(w.set, sortTool))
	w = w.agent(func(opts *batch.Options) {
		opts.Before = func(context.Context, *batch.Call) error { panic("asked") }
	})
	for name, message := range map[string]string{"../other/f": "outside", "..": "outside", "secret": "denied"} {
		for _, call := range append(eachOf(name), callOf("Sort", "paths", []string{"a", name}),
			callOf("Glob", "pattern", "*", "path", name), callOf("Grep", "pattern", "x", "path", name)) {
			assert.Equal(t, batch.StatusRejected, w.fails(call, message).Status)
			_, err := w.set.Dispatch(t.Context(), call)
			assert.ErrorContains(t, err, message)
		}
	}
	w.fails(callOf("Sort", "paths", slices.Repeat([]string{"a"}, 10_001)), "over the limit of 10000")
	assert.Zero(t, locker.requests.Load())
}

func TestTheReadingToolsAreKnownToBeReadOnly(t *testing.T) {
	declared := newWorkspace(t, nil, nil).set.Options().Tools
	for name, want := range map[string]bool{"Read": true, "Glob": true, "Grep": true, "Write": false, "Edit": false} {
		assert.Equal(t, want, declared[name].IsReadOnly(), name)
	}
}

func TestASetRunsItsOwnToolWhoeverDeclaredTheCall(t *testing.T) {
	declaring, running := newWorkspace(t, nil, nil), newWorkspace(t, nil, nil)
	for _, w := range []*workspace{declaring, running} {
		require.NoError(t, tools.Add(w.set, tools.Tool[struct{}]{
			Name: "Where",
			Run: func(context.Context, struct{}, tools.Files) (batch.Output, error) {
				return batch.Output{Text: w.dir}, nil
			},
		}))
	}
	exec, err := batch.New(running.set.Dispatch, declaring.set.Options())
	require.NoError(t, err)
	assert.Equal(t, running.dir, exec.Run(t.Context(), []batch.Call{callOf("Where")})[0].Text())
}

func TestAHugeListIsRefusedUndecoded(t *testing.T) {
	w := newWorkspace(t, nil, nil)
	require.NoError(t, tools.Add(w.set, sortTool))
	w = w.agent(func(*batch.Options) {})
	list := `["a"` + strings.Repeat(`,"a"`, 100_001) + `]`
	w.fails(callOf("Sort", "paths", json.RawMessage(list)), "more than 100000 items")
	w.fails(callOf("Sort", "paths", list), "more than 100000 items")
	w.fails(callOf("Sort", "paths", []string{list}), "longer than 4096 bytes")
}
