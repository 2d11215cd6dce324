package openaibatch

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/openai/openai-go/v3/responses"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/provider"
)

type (
	event      = responses.ResponseStreamEventUnion
	outputItem = responses.ResponseOutputItemUnion
)

// An assembler follows a stream of the Responses API. It needs no deltas, since
// output_item.done repeats the whole item.
type assembler struct {
	response *provider.Response
	last     responses.Response
	status   responses.ResponseStatus // empty until the response ends
	items    []*item
	open     map[itemKey]*item
	skipped  bool // the stream left out a call, but not the last, so the order is lost
}

// Some compatible servers give every item the same output index.
type itemKey struct {
	index  int64
	callID string
}

// An item keeps what goes back of an output item, whose own type is very large.
type item struct {
	id, kind, raw, caller string
	call                  *provider.Call // nil unless the tool is ours to run
	async, done           bool
}

func newAssembler(b *batch.Batch) *assembler {
	return &assembler{response: provider.NewResponse(b), open: map[itemKey]*item{}}
}

func consume(b *batch.Batch, events iter.Seq2[event, error], onEvent func(event) error) (Turn, error) {
	a := newAssembler(b)
	return a.turn(provider.Consume(a.response, a, events, onEvent))
}

func (a *assembler) Accept(e *event) error {
	switch e.Type {
	case "response.output_item.added":
		a.open[itemKey{e.OutputIndex, e.Item.CallID}] = a.add(&e.Item)
	case "response.output_item.done":
		key := itemKey{e.OutputIndex, e.Item.CallID}
		it := cmp.Or(a.open[key], a.open[itemKey{index: e.OutputIndex}])
		if it == nil || it.kind != e.Item.Type || it.done && it.raw != e.Item.RawJSON() {
			it = a.add(&e.Item)
			a.open[key] = it
		}
		a.finish(it, &e.Item)
	case "response.created", "response.in_progress", "response.queued":
		a.last = e.Response
	case "response.completed":
		a.end(&e.Response, cmp.Or(e.Response.Status, responses.ResponseStatusCompleted))
	case "response.incomplete":
		a.end(&e.Response, responses.ResponseStatusIncomplete)
	case "response.failed":
		a.end(&e.Response, responses.ResponseStatusFailed)
	case "error":
		return fmt.Errorf("%w: %s", provider.Aborted(e.Code), e.Message)
	}
	return nil
}

func isCall(o *outputItem) bool { return o.Type == "function_call" || o.Type == "custom_tool_call" }

func (a *assembler) add(o *outputItem) *item {
	it := &item{id: o.ID, kind: o.Type}
	a.items = append(a.items, it)
	a.response.Keep(provider.ItemBytes + len(o.RawJSON()))
	a.response.Continued()
	if isCall(o) {
		it.call = a.response.Open(o.CallID, o.Name)
		it.call.Namespace, it.call.Freeform = o.Namespace, o.Type == "custom_tool_call"
	}
	return it
}

func (a *assembler) finish(it *item, o *outputItem) {
	if it.done {
		return
	}
	it.id, it.raw, it.caller, it.async, it.done = cmp.Or(o.ID, it.id), o.RawJSON(), o.JSON.Caller.Raw(), o.Async, true
	call := it.call
	if call == nil {
		a.response.Keep(len(it.raw))
		return
	}
	call.ID, call.Name, call.Namespace = cmp.Or(o.CallID, call.ID), cmp.Or(o.Name, call.Name), cmp.Or(o.Namespace, call.Namespace)
	if call.Freeform {
		call.Write(o.Input)
	} else {
		call.Write(cmp.Or(o.Arguments.OfString, rawArguments(o)))
	}
	if o.Status == "completed" || o.Status == "" {
		call.End()
	}
}

// rawArguments returns arguments that a server sent as JSON, not as a string of it.
func rawArguments(o *outputItem) string {
	if raw := o.JSON.Arguments.Raw(); raw != `""` {
		return raw
	}
	return ""
}

// end takes the final state, and from it the items that no event delivered.
func (a *assembler) end(response *responses.Response, status responses.ResponseStatus) {
	a.response.Pause()
	if a.status != "" && a.status != responses.ResponseStatusCompleted {
		return
	}
	a.last, a.status = *response, status
	streamed, paired := len(a.items) > 0, true
	calls := slices.DeleteFunc(slices.Clone(a.items), func(it *item) bool { return it.call == nil })
	for i := range response.Output {
		switch o := &response.Output[i]; {
		case isCall(o) && len(calls) > 0:
			if calls[0].call.ID == o.CallID {
				a.finish(calls[0], o)
			} else {
				paired = false
			}
			calls = calls[1:]
		case isCall(o) && !paired:
			a.skipped = true // o may be one that did stream
		case isCall(o) || !streamed:
			a.finish(a.add(o), o)
		}
	}
}

func (a *assembler) Verdict() error {
	switch reason := a.last.IncompleteDetails.Reason; {
	case a.status == responses.ResponseStatusCompleted && a.skipped:
		return errors.New("the stream skipped a call that the final response has")
	case a.status == responses.ResponseStatusCompleted:
		return nil
	case a.status == "" || a.status == responses.ResponseStatusInProgress || a.status == responses.ResponseStatusQueued:
		return provider.ErrNoEnd
	case reason == "max_output_tokens":
		return provider.Truncated(reason)
	case a.last.Error.Message != "":
		return fmt.Errorf("%w: %s", provider.Aborted(a.last.Error.Code), a.last.Error.Message)
	default:
		return provider.Aborted(cmp.Or(reason, string(a.status)))
	}
}
