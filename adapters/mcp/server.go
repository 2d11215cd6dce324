package mcpbatch

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sync/semaphore"

	"github.com/toolbatch/toolbatch/batch"
)

// A server is the [Source] of one session's tools. Its maps go by the names that the model sees.
type server struct {
	session     *mcp.ClientSession
	turns       *semaphore.Weighted // nil without a limit
	definitions []batch.Definition
	declared    map[string]batch.Tool
	ownNames    map[string]string // what the server calls each tool
}

func (s *server) Definitions() []batch.Definition { return s.definitions }

func (s *server) Options() *batch.Options { return &batch.Options{Tools: s.declared} }

func (s *server) Dispatch(ctx context.Context, call batch.Call) (batch.Output, error) {
	params := &mcp.CallToolParams{Name: s.ownNames[call.Name]}
	// The text goes as it came: decoding it would round large numbers.
	if args := bytes.TrimSpace(call.Args); len(args) > 0 && string(args) != "null" {
		if args[0] != '{' || !json.Valid(args) {
			return batch.Output{}, errors.New("the arguments must be a valid JSON object")
		}
		params.Arguments = json.RawMessage(args)
	}
	release, err := s.takeTurn(ctx)
	defer release()
	if err != nil {
		return batch.Output{}, fmt.Errorf("not sent to the server: %w", err)
	}
	defer askForProgress(ctx, s.session, params)()

	// A cancelled request may still land. A write waits for its answer, so that
	// it keeps its locks and reports what happened. It outlasts the executor's
	// Grace, so that the executor is the one to report it as abandoned.
	if exec := batch.ExecutorOf(ctx); exec != nil && s.writes(ctx, call) {
		var stop func()
		ctx, stop = outlast(ctx, 2*exec.Options().Grace)
		defer stop()
	}
	result, err := s.session.CallTool(ctx, params)
	if err != nil {
		return batch.Output{}, err
	}
	return outputOf(result)
}

// takeTurn waits until the call may be sent. Call release even after an error.
func (s *server) takeTurn(ctx context.Context) (release func(), err error) {
	release = func() {}
	switch {
	case s.turns == nil:
	case s.turns.TryAcquire(1):
		release = s.endTurn
	default:
		// If the call kept its slot, the queue for one slow server would keep
		// every other tool from running.
		err = batch.Idle(ctx, func(ctx context.Context) error {
			err := s.turns.Acquire(ctx, 1)
			if err == nil {
				release = s.endTurn
			}
			return err
		})
	}
	return release, cmp.Or(err, ctx.Err())
}

func (s *server) endTurn() { s.turns.Release(1) }

// writes goes by the executor's declaration, which the host may have changed,
// unless a wrapper has changed the call since.
func (s *server) writes(ctx context.Context, call batch.Call) bool {
	if bound, ok := batch.Bound(ctx, call); ok {
		return bound.Kind == batch.KindWrite
	}
	declare := s.declared[call.Name]
	if declare == nil {
		return false
	}
	access, err := declare(call)
	return err == nil && access.Kind == batch.KindWrite
}

// outlast returns a context that ends the given time after ctx does.
func outlast(ctx context.Context, by time.Duration) (_ context.Context, stop func()) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	detach := context.AfterFunc(ctx, func() {
		select {
		case <-time.After(by):
			cancel()
		case <-longer.Done():
		}
	})
	return longer, func() {
		detach()
		cancel()
	}
}
