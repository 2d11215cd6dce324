package einobatch

import (
	"context"
	"encoding/json"
	"errors"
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
	early    *earlyResponse // nil unless it was found in the stream
	response *response      // set before any call but a read can start
	restored *batch.Result  // if it finished before an interrupt
	ticket   *relay.Ticket  // set before anyone waits for it
	chunks   buffer         // of a streaming tool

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
	ctx = callContext{ctx, b.tool}
	if j.early != nil {
		ctx = stateGate{ctx, j.early}
	}
	output, err := b.run(ctx, b.arguments)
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
