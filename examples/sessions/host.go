package main

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"sync"
	"time"
)

// This file, dialog.go and tools.go stand for an agent that exists already. They know
// nothing of toolbatch.

type toolCall struct {
	Name  string          `json:"name"`
	Input json.RawMessage `json:"input"`
}

type reply struct {
	text string
	err  error
}

// A session is one conversation. Several may work in one folder.
type session struct {
	name        string
	folder      *os.Root
	latency     time.Duration // what each tool takes, in place of a disk, a network or a model
	allowed     []string      // the tools that the user has allowed for good
	permissions permissionService
	// schedule runs the calls of one response, the session's own or a sub-agent's.
	schedule func(context.Context, []toolCall) []reply
	// show puts a line of a running tool's output on the screen.
	show func(context.Context, string)

	mu    sync.Mutex // guards todos
	todos []string
}

func newSession(name string, folder *os.Root, permissions permissionService) *session {
	s := &session{name: name, folder: folder, latency: 50 * time.Millisecond, permissions: permissions}
	s.schedule, s.show = s.oneByOne, func(context.Context, string) {}
	return s
}

var errNotRun = errors.New("not run, since an earlier call was denied")

// oneByOne is the agent's first scheduler. A denial ends the response.
func (s *session) oneByOne(ctx context.Context, calls []toolCall) []reply {
	replies := make([]reply, len(calls))
	denied := false
	for i, call := range calls {
		if denied {
			replies[i].err = errNotRun
			continue
		}
		replies[i].text, replies[i].err = s.runTool(ctx, call)
		denied = errors.Is(replies[i].err, errDenied)
	}
	return replies
}

var markedParallel = map[string]bool{"view": true, "grep": true, "fetch": true, "agent": true, "explore": true}

// overlapMarked is its second. Tools marked parallel overlap everything, and the others
// run one by one. So a view can pass an edit, and two fetches can ask at once.
func (s *session) overlapMarked(ctx context.Context, calls []toolCall) []reply {
	replies := make([]reply, len(calls))
	var running sync.WaitGroup
	var others []toolCall
	var places []int
	for i, call := range calls {
		if markedParallel[call.Name] {
			running.Go(func() { replies[i].text, replies[i].err = s.runTool(ctx, call) })
		} else {
			others, places = append(others, call), append(places, i)
		}
	}
	for i, r := range s.oneByOne(ctx, others) {
		replies[places[i]] = r
	}
	running.Wait()
	return replies
}
