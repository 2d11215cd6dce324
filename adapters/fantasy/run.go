package fantasybatch

import (
	"context"
	"errors"
	"slices"

	"charm.land/fantasy"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/relay"
)

// A run is one Generate or Stream. To fantasy no tool is parallel, so it asks
// for one result at a time, in source order, and takes none of its slots. When
// it asks for the first, the run starts all the calls that it is sure to ask for.
// Nothing here needs a mutex, since fantasy never does two things at once.
type run struct {
	exec       *batch.Executor
	generating bool
	ownTools   *toolSet // the agent's
	tools      *toolSet // this step's
	provided   map[string]fantasy.ExecutableProviderTool
	failure    error // what fantasy was given for the last call
	step
}

// A step is one attempt at a response.
type step struct {
	finished bool // the model said so, and gave no sign of a cut
	unclosed bool // a call's arguments stop short
	expected []expectation
	started  []*job // in the batch, and not yet asked for
	batch    *relay.Batch
}

// An expectation is a call of the response that is not yet in the batch.
type expectation struct {
	call fantasy.ToolCall
	// sure means that fantasy will ask for exactly this call. It may repair or
	// refuse any other, so later calls wait to see.
	sure bool
}

// endStep waits for the step's calls, and skips those that fantasy no longer wants.
func (r *run) endStep() {
	if r.batch != nil {
		var cause error
		if len(r.started) > 0 {
			cause = errors.New("the agent stopped")
		}
		r.batch.Close(cause)
		r.batch.Wait()
	}
	r.step = step{}
}

// expect notes a call that fantasy has validated.
func (r *run) expect(content fantasy.ToolCallContent) {
	if !content.Invalid {
		r.note(content, true)
	}
}

// expectUnchecked notes a call that fantasy has yet to validate. That of a
// provider's tool is never sure, since the step may have made the tool inactive.
func (r *run) expectUnchecked(content fantasy.ToolCallContent) {
	r.note(content, r.tools.byName[content.ToolName].accepts(content.Input))
}

func (r *run) note(content fantasy.ToolCallContent, sure bool) {
	if !content.ProviderExecuted {
		call := fantasy.ToolCall{ID: content.ToolCallID, Name: content.ToolName, Input: content.Input}
		r.expected = append(r.expected, expectation{call, sure})
	}
}

// collect returns the result of the call that fantasy asks for next.
func (r *run) collect(ctx context.Context, call fantasy.ToolCall) (fantasy.ToolResponse, error) {
	if !r.finished || r.unclosed {
		return fantasy.NewTextErrorResponse("not run: " + relay.ErrCutOff.Error()), nil
	}
	if r.batch == nil {
		r.batch = relay.Begin(ctx, r.exec)
	}
	if len(r.started) == 0 {
		r.startFrom(call)
	}
	var j *job
	if i := slices.IndexFunc(r.started, func(j *job) bool { return j.call == call }); i >= 0 {
		j, r.started = r.started[i], r.started[i+1:]
	} else {
		j = r.start(call) // it was not sure
	}
	result := j.ticket.Result()
	if r.generating && len(r.started) == 0 && len(r.expected) == 0 {
		r.endStep() // Generate has no callback for the end of a step
	}
	response, err := respond(result)
	r.failure = err
	return response, err
}

// startFrom starts call and the sure calls that follow it, if it is the next sure one.
func (r *run) startFrom(call fantasy.ToolCall) {
	rest := r.expected
	for len(rest) > 0 && !rest[0].sure {
		rest = rest[1:]
	}
	if len(rest) == 0 || rest[0].call != call {
		return
	}
	for ; len(rest) > 0 && rest[0].sure; rest = rest[1:] {
		r.started = append(r.started, r.start(rest[0].call))
	}
	r.expected = rest
}

func (r *run) start(call fantasy.ToolCall) *job {
	j := &job{call: call, tools: r.tools, provided: r.provided, stopsAtError: r.generating}
	j.ticket = r.batch.Add(batch.Call{ID: call.ID, Name: call.Name, Args: []byte(call.Input)}, j)
	return j
}
