package fantasybatch

import (
	"context"
	"errors"
	"slices"

	"charm.land/fantasy"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/internal/relay"
)

var errTokenLimit = errors.New("not run: the response was cut off by the token limit")

// A run is one Generate or Stream. To fantasy no tool is parallel, so it asks
// for one result at a time, in source order, and takes none of its slots. When
// it asks for the first, the run starts all the calls that it is sure to ask for.
// Nothing here needs a mutex, since fantasy never does two things at once.
type run struct {
	exec       *batch.Executor
	generating bool
	ownTools   *toolSet // the agent's
	tools      *toolSet // this step's
	step
}

// A step is one attempt at a response.
type step struct {
	watched  bool // it came from a wrapped model, so expected holds no call of an earlier attempt
	cutOff   bool
	expected []expectation
	started  []*job // in the batch, and not yet asked for
	batch    *relay.Batch
}

// An expectation is a call of the response that is not yet in the batch.
type expectation struct {
	call fantasy.ToolCall
	// sure means that fantasy will ask for exactly this call. It may repair or
	// refuse any other, or run it itself, so later calls wait to see.
	sure bool
}

func (r *run) beginStep() {
	r.endStep()
	r.watched = true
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

func (r *run) finishedFor(reason fantasy.FinishReason) {
	r.cutOff = reason == fantasy.FinishReasonLength
}

// expect notes a call that fantasy has validated.
func (r *run) expect(content fantasy.ToolCallContent) {
	if !content.Invalid {
		r.note(content, r.tools.byName[content.ToolName] != nil)
	}
}

// expectUnchecked notes a call that fantasy has yet to validate.
func (r *run) expectUnchecked(content fantasy.ToolCallContent) {
	r.note(content, r.tools.byName[content.ToolName].accepts(content.Input))
}

func (r *run) note(content fantasy.ToolCallContent, sure bool) {
	if r.watched && !content.ProviderExecuted {
		call := fantasy.ToolCall{ID: content.ToolCallID, Name: content.ToolName, Input: content.Input}
		r.expected = append(r.expected, expectation{call, sure})
	}
}

// collect returns the result of the call that fantasy asks for next.
func (r *run) collect(ctx context.Context, call fantasy.ToolCall) (fantasy.ToolResponse, error) {
	if r.cutOff {
		return fantasy.NewTextErrorResponse(errTokenLimit.Error()), nil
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
		j = r.start(call) // repaired, or from a model that was not wrapped
	}
	result := j.ticket.Result()
	if r.generating && len(r.started) == 0 && len(r.expected) == 0 {
		r.endStep() // Generate has no callback for the end of a step
	}
	return respond(result)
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
	j := &job{call: call, tools: r.tools, stopsAtError: r.generating}
	j.ticket = r.batch.Add(batch.Call{ID: call.ID, Name: call.Name, Args: []byte(call.Input)}, j)
	return j
}
