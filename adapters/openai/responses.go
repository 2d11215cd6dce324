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
	offer    offer
	items    []*item
	open     map[itemKey]*item
	skipped  bool // the stream left out a call, but not the last, so the order is lost
}

// Some compatible servers give every item the same output index.
type itemKey struct {
	index  int64
	callID string
}

func newAssembler(b *batch.Batch) *assembler {
	return &assembler{response: provider.NewResponse(b, dialect), open: map[itemKey]*item{}}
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
		a.offer.read(&e.Response)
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

// end takes the final state, and from it the items that no event delivered.
func (a *assembler) end(response *responses.Response, status responses.ResponseStatus) {
	a.response.Hold()
	if a.status != "" && a.status != responses.ResponseStatusCompleted {
		return
	}
	a.last, a.status = *response, status
	a.offer.read(response)
	streamed, paired := len(a.items) > 0, true
	calls := slices.DeleteFunc(slices.Clone(a.items), func(it *item) bool { return !isCall(it.kind) })
	for i := range response.Output {
		switch o := &response.Output[i]; {
		case isCall(o.Type) && len(calls) > 0:
			if calls[0].wireID == o.CallID {
				a.finish(calls[0], o)
			} else {
				paired = false
			}
			calls = calls[1:]
		case isCall(o.Type) && !paired:
			a.skipped = true // o may be one that did stream
		case isCall(o.Type) || !streamed:
			a.finish(a.add(o), o)
		}
	}
}

func (a *assembler) Verdict() error {
	switch reason := a.last.IncompleteDetails.Reason; {
	case a.status == responses.ResponseStatusCompleted && a.skipped:
		return errors.New("the stream skipped a call that the final response has")
	case a.status == responses.ResponseStatusCompleted:
		for _, it := range a.items {
			it.endCalls()
		}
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
