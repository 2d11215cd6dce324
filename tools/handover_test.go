package tools_test

import (
	"bytes"
	"context"
	"errors"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/tools"
)

type largeArgs struct {
	Text *string `json:"text"`
}

func TestLargeArgumentsAreDecodedOnceAndLetGo(t *testing.T) {
	w := newWorkspace(t, nil, nil)
	var first atomic.Pointer[weak.Pointer[string]]
	require.NoError(t, tools.Add(w.set, tools.Tool[largeArgs]{
		Name: "Large",
		Access: func(args largeArgs) (batch.Access, error) {
			first.CompareAndSwap(nil, new(weak.Make(args.Text)))
			return batch.Access{}, nil
		},
		Run: func(_ context.Context, args largeArgs, _ tools.Files) (batch.Output, error) {
			return batch.Output{Value: first.Swap(nil).Value() == args.Text}, nil
		},
	}))
	call := callOf("Large", "text", strings.Repeat("x", 4096))
	assert.Equal(t, true, w.agent(func(*batch.Options) {}).do(call).Output.Value)

	w.agent(func(opts *batch.Options) {
		opts.Before = func(context.Context, *batch.Call) error { return errors.New("denied") }
	}).fails(call, "denied")
	assert.Eventually(t, func() bool {
		runtime.GC()
		return first.Load().Value() == nil
	}, 10*time.Second, time.Millisecond, "the arguments of a rejected call are still held")
}

func TestLargeArgumentsChangedInPlaceAreDecodedAgain(t *testing.T) {
	w := newWorkspace(t, nil, nil).agent(func(opts *batch.Options) {
		opts.Before = func(_ context.Context, call *batch.Call) error {
			copy(call.Args[bytes.Index(call.Args, []byte("secret")):], "******")
			return nil
		}
	})
	padding := strings.Repeat("x", 4096)
	w.succeeds(writeOf("f", padding+"secret"))
	assert.Equal(t, padding+"******", w.get("f"))
}
