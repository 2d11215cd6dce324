package fantasybatch

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"charm.land/fantasy"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/relay"
)

var errDropped = errors.New("the agent dropped the response")

// A run is one Generate or Stream. To fantasy no tool is parallel, so it asks
// for one result at a time, in source order, and takes none of its slots. When
// it asks for the first, it has validated every call, and the run releases them.
// Nothing here needs a mutex, since fantasy never does two things at once.
type run struct {
	exec       *batch.Executor
	generating bool
	hostVets   bool     // the host has an OnToolCall, whose error keeps a call from running
	ownTools   *toolSet // the agent's
	tools      *toolSet // this step's
	provided   map[string]fantasy.ExecutableProviderTool
	failure    error // the error at which fantasy stopped a Generate
	pause      error // that of the first call to pause
	step
}

// A step is one attempt at a response.
type step struct {
	offered   []fantasy.Tool
	finished  bool               // the model said so, and gave no sign of a cut
	unclosed  bool               // a call's arguments stop short
	expected  []fantasy.ToolCall // what fantasy is going to ask for
	unchecked []fantasy.ToolCall // the calls after those, which it may yet find fault with
	batch     *relay.Batch
	jobs      []*job // in the batch, and not yet asked for
	released  bool
}

func (s *step) cutOff() bool { return !s.finished || s.unclosed }

func (r *run) beginStep(call fantasy.Call) {
	r.endStep(errDropped)
	r.offered, r.pause = call.Tools, nil // only a retry follows a pause
}

// endStep finishes the step's batch. cause is nil if fantasy has kept the results.
func (r *run) endStep(cause error) {
	if !r.released {
		r.dropEarly()
	} else {
		r.batch.Finish(cause)
	}
	r.step = step{}
}

// dropEarly cancels the calls that started while the response streamed.
func (r *run) dropEarly() {
	if r.batch != nil {
		r.batch.Finish(errDropped)
	}
	r.batch, r.jobs = nil, nil
}

// expect notes a call that fantasy has validated.
func (r *run) expect(content fantasy.ToolCallContent) {
	if !content.Invalid && !content.ProviderExecuted {
		r.expected = append(r.expected, toolCall(content))
	}
}

func toolCall(content fantasy.ToolCallContent) fantasy.ToolCall {
	return fantasy.ToolCall{ID: content.ToolCallID, Name: content.ToolName, Input: content.Input}
}

func (r *run) start(ctx context.Context, call fantasy.ToolCall) {
	if r.batch == nil {
		r.batch = relay.Begin(ctx, r.exec)
	}
	j := &job{call: call, tools: r.tools, provided: r.provided, stopsAtError: r.stopsAtError()}
	j.ticket = r.batch.Add(batch.Call{ID: call.ID, Name: call.Name, Args: []byte(call.Input)}, j)
	r.jobs = append(r.jobs, j)
}

func (r *run) stopsAtError() bool { return r.generating && observed() == errorsEndRun }

// release starts the rest of the response. If the early calls are not the ones
// that fantasy ended up with, it starts all of it afresh.
func (r *run) release(ctx context.Context) {
	calls := slices.Concat(r.expected, r.unchecked)
	if len(r.jobs) > len(calls) || !slices.EqualFunc(r.jobs, calls[:len(r.jobs)], (*job).is) {
		r.dropEarly()
	}
	for _, call := range calls[len(r.jobs):] {
		r.start(ctx, call)
	}
	if r.batch != nil {
		r.released = true
		r.batch.Release()
	}
}

func (j *job) is(call fantasy.ToolCall) bool {
	return relay.Fragment{ID: j.call.ID, Name: j.call.Name, Args: j.call.Input}.Is(call.ID, call.Name, call.Input)
}

// collect returns the result of the call that fantasy asks for next.
func (r *run) collect(ctx context.Context, call fantasy.ToolCall) (fantasy.ToolResponse, error) {
	if r.cutOff() {
		return fantasy.NewTextErrorResponse("not run: " + relay.ErrCutOff.Error()), nil
	}
	if !r.released {
		r.release(ctx)
	}
	at := slices.IndexFunc(r.jobs, func(j *job) bool { return j.is(call) })
	if at < 0 {
		return fantasy.NewTextErrorResponse("not run: the call has no place in the order of its response"), nil
	}
	result := r.jobs[at].ticket.Result()
	r.jobs = r.jobs[at+1:]
	if result.Status == batch.StatusPaused {
		r.pause = cmp.Or(r.pause, result.Err)
	}
	response, err := respond(result)
	if r.stopsAtError() {
		r.failure = err
	}
	if r.generating && len(r.jobs) == 0 {
		r.batch.Finish(cmp.Or(r.failure, ctx.Err())) // Generate has no callback for the end of a step
	}
	return response, err
}
