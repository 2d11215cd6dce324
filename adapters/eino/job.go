package einobatch

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"sync"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/relay"
)

// A job is one call of a response. One that was found in the model's stream is
// bound twice: first to the agent's own copy of the ToolsNode, and then to eino's.
// It runs through whichever it has when its turn comes.
type job struct {
	position int // in the message
	id, name string
	graph    *graphRun
	early    bool
	restored *batch.Result // if it finished before an interrupt
	ticket   *relay.Ticket // set before anyone waits for it
	chunks   buffer        // of a streaming tool

	mu       sync.Mutex // guards the rest
	binding  binding
	progress progress
}

// A binding is what a ToolsNode gave the middleware for a call.
type binding struct {
	addresses
	arguments string
	run       func(ctx context.Context, arguments string) (batch.Output, error)
}

func (j *job) bind(b binding) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.binding = b
}

func (j *job) bound() binding {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.binding
}

func (j *job) addTo(b *relay.Batch) {
	j.ticket = b.Add(batch.Call{ID: j.id, Name: j.name, Args: []byte(j.bound().arguments)}, j)
}

// Run implements [relay.Job].
func (j *job) Run(ctx context.Context, call batch.Call) (batch.Output, error) {
	if j.graph.isInterrupted() {
		return batch.Output{}, errGraphInterrupted
	}
	b := j.bound()
	if b.arguments != string(call.Args) { // which compares without a copy
		b.arguments = string(call.Args)
	}
	output, err := b.run(callContext{ctx, b.tool}, b.arguments)
	return j.keepInterrupt(output, j.note(b.tool, err))
}

// keepInterrupt returns a pause in place of the given outcome if the tool has interrupted.
func (j *job) keepInterrupt(output batch.Output, err error) (batch.Output, error) {
	if j.noted().interrupt == nil {
		return output, err
	}
	if !errors.Is(err, batch.ErrPause) {
		err = batch.ErrPause
	}
	// A saved value tells the executor that the tool can go on without repeating
	// the calls that it has nested. Eino's checkpoint sees to that.
	return batch.Output{Value: json.RawMessage("{}")}, err
}

// A callContext is a context with the values that eino keeps in another: a call's
// id, address, interrupt state and callbacks. The adapter's middleware is the
// outermost, so no other values differ between calls.
type callContext struct {
	context.Context
	eino context.Context
}

func (c callContext) Value(key any) any {
	switch key.(type) {
	case responseKey, graphRunKey, previewKey, runKey:
		return nil // a node inside the tool has its own, and may outlive this run
	}
	if t := reflect.TypeOf(key); t != nil && strings.HasPrefix(t.PkgPath(), "github.com/cloudwego/eino/") {
		return c.eino.Value(key)
	}
	return c.Context.Value(key)
}
