package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"time"
)

// This file stands for an agent that exists already. It knows nothing of toolbatch.

// A reply is the agent's own result type.
type reply struct {
	Body  string
	Bytes int
}

type agent struct{ workspace *os.Root }

func (a *agent) runTool(ctx context.Context, name string, input []byte) (reply, error) {
	var args struct{ Filename, Text, Query string }
	if err := json.Unmarshal(input, &args); err != nil {
		return reply{}, err
	}
	select { // the latency of a real tool
	case <-time.After(50 * time.Millisecond):
	case <-ctx.Done():
		return reply{}, ctx.Err()
	}
	switch name {
	case "view":
		data, err := a.workspace.ReadFile(args.Filename)
		return reply{string(data), len(data)}, err
	case "append":
		data, err := a.workspace.ReadFile(args.Filename)
		if err != nil {
			return reply{}, err
		}
		data = append(data, args.Text...)
		return reply{"appended", len(data)}, a.workspace.WriteFile(args.Filename, data, 0o644)
	case "search_web":
		return reply{Body: "no network here to look up " + args.Query}, nil
	}
	return reply{}, fmt.Errorf("unknown tool %q", name)
}
