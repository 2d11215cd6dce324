package mcpbatch

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sync/semaphore"

	"github.com/toolbatch/toolbatch/batch"
)

// A server sends the calls of one session.
type server struct {
	session *mcp.ClientSession
	prefix  string
	turns   *semaphore.Weighted // nil without a limit
	idle    *batch.Executor     // runs no call; see takeTurn
}

func newServer(session *mcp.ClientSession, opts *Options) (*server, error) {
	s := &server{session: session, prefix: opts.Prefix}
	switch {
	case session == nil:
		return nil, errors.New("the session is nil")
	case opts.Limit < 0:
		return nil, fmt.Errorf("the limit is negative: %d", opts.Limit)
	case opts.Limit == 0:
		return s, nil
	}
	var err error
	s.turns = semaphore.NewWeighted(int64(opts.Limit))
	s.idle, err = batch.New(s.dispatch, &batch.Options{Root: "/"})
	return s, err
}

func (s *server) dispatch(ctx context.Context, call batch.Call) (batch.Output, error) {
	params := &mcp.CallToolParams{Name: strings.TrimPrefix(call.Name, s.prefix)}
	// The text goes as it came: decoding it would round large numbers.
	if args := bytes.TrimSpace(call.Args); len(args) > 0 && string(args) != "null" {
		if args[0] != '{' || !json.Valid(args) {
			return batch.Output{}, errors.New("the arguments must be a valid JSON object")
		}
		params.Arguments = json.RawMessage(args)
	}
	if s.turns != nil {
		if err := s.takeTurn(ctx); err != nil {
			return batch.Output{}, fmt.Errorf("not sent to the server: %w", err)
		}
		defer s.turns.Release(1)
	}
	result, err := s.session.CallTool(ctx, params)
	if err != nil {
		return batch.Output{}, err
	}
	return outputOf(result)
}

func (s *server) takeTurn(ctx context.Context) error {
	if s.turns.TryAcquire(1) {
		return nil
	}
	// A call gives up its slot while a batch is open inside it. Otherwise the
	// queue for one slow server would keep every other tool from running.
	defer s.idle.Begin(ctx).Finish(nil)
	return s.turns.Acquire(ctx, 1)
}
