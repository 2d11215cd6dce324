package main

import (
	"context"
	"errors"

	"github.com/toolbatch/toolbatch/batch"
)

// This file is all that adoption adds. No tool changes.

func declarations(s *session) map[string]batch.Tool {
	return map[string]batch.Tool{
		"view":    batch.Reads("path"),
		"grep":    batch.Searches("path"),
		"edit":    batch.Writes("path"),
		"make":    batch.Always(batch.KindBarrier), // unlike an unknown tool, it lets fetch and todos pass
		"fetch":   batch.Apart(batch.KindRead),
		"todos":   batch.Apart(batch.KindWrite, "todos:"+s.name), // each session has its own list
		"agent":   batch.Always(batch.KindDelegate),
		"explore": batch.ReadOnly(batch.Always(batch.KindDelegate)),
	}
}

// inTurn is the one wrapper. Through it the executor learns that a tool waits for the user.
//
// It goes below the host's list of allowed tools. Ask waits until earlier calls have
// finished or asked, which a call with no question has no need to do.
func inTurn(request permissionService) permissionService {
	return func(ctx context.Context, question string) error {
		return batch.Ask(ctx, func(ctx context.Context) error {
			err := request(ctx, question)
			if errors.Is(err, errDenied) {
				batch.Stop(ctx, err)
			}
			return err
		})
	}
}

// adopt puts an executor in the place of the session's scheduler.
func adopt(s *session, opts batch.Options) error {
	opts.Root, opts.Tools = s.folder.Name(), declarations(s)
	exec, err := batch.New(func(ctx context.Context, call batch.Call) (batch.Output, error) {
		text, err := s.runTool(ctx, toolCall{call.Name, call.Args})
		return batch.Output{Text: text}, err
	}, &opts)
	if err != nil {
		return err
	}
	s.permissions = inTurn(s.permissions)
	s.schedule = func(ctx context.Context, response []toolCall) []reply {
		calls := make([]batch.Call, len(response))
		for i, call := range response {
			calls[i] = batch.Call{Name: call.Name, Args: call.Input}
		}
		var replies []reply
		for _, result := range exec.Run(ctx, calls) {
			replies = append(replies, reply{result.Text(), result.Err})
		}
		return replies
	}
	return nil
}
