package relaytest

import (
	"context"
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/toolbatch/toolbatch/batch"
)

// A Host has tools that ask and report progress, and a hook that intercepts calls.
type Host struct {
	Calls   []batch.Call
	Options *batch.Options

	asked    []string // with no mutex, since prompts come one at a time
	progress []string
}

type approvalKey struct{}

// NewHost returns a host for one run of its calls, in a synctest bubble.
func NewHost(tb testing.TB) *Host {
	h := &Host{Calls: Calls("Edit a", "Edit b", "Read c"), Options: Options(tb)}
	h.Options.Before = func(ctx context.Context, _ *batch.Call) error {
		batch.Intercept(ctx, func(ctx context.Context, call batch.Call, next batch.Dispatcher) (batch.Output, error) {
			if call.Name == "Read" {
				return batch.Output{Text: "cached"}, nil
			}
			return next(context.WithValue(ctx, approvalKey{}, "approved "), call)
		})
		return nil
	}
	h.Options.OnEvent = func(e batch.Event) {
		if e.Type == batch.EventProgress {
			h.progress = append(h.progress, e.Text)
		}
	}
	return h
}

// Run is the tool. The first call is the slower to ask.
func (h *Host) Run(ctx context.Context, _, arguments string) (string, error) {
	var args Args
	if err := json.Unmarshal([]byte(arguments), &args); err != nil {
		return "", err
	}
	if args.Path == "a" {
		time.Sleep(time.Second)
	}
	batch.Progress(ctx, args.Path)
	approval, _ := ctx.Value(approvalKey{}).(string)
	return approval + args.Path, batch.Ask(ctx, func(context.Context) error {
		h.asked = append(h.asked, args.Path)
		return nil
	})
}

// Check takes the results, joined by "|".
func (h *Host) Check(tb testing.TB, results string) {
	assert.Equal(tb, "approved a|approved b|cached", results)
	assert.Equal(tb, []string{"a", "b"}, h.asked)
	assert.Equal(tb, []string{"b", "a"}, h.progress)
}
