package fantasybatch

import (
	"context"

	"charm.land/fantasy"

	"github.com/toolbatch/toolbatch/batch/relay"
)

// A watcher adds the calls of one stream to the batch as they become whole, so
// that reads start early. It stops for good at a call that fantasy may not run
// as it is, since no later call can be placed without it.
type watcher struct {
	run     *run
	calls   relay.Assembler
	opened  int              // the number of calls that have begun
	open    map[string][]int // by id, those that have begun and lack their last part
	stopped bool
}

// see takes a part that fantasy and the host's callbacks have accepted.
func (w *watcher) see(ctx context.Context, part fantasy.StreamPart) {
	r := w.run
	if w.stopped || r.unclosed || part.ProviderExecuted {
		return
	}
	for _, call := range w.whole(part) {
		w.stopped = !r.offers(call.Name) || !r.hostVets && !r.accepts(call)
		if w.stopped {
			return
		}
		r.start(ctx, call)
	}
}

// whole returns the calls that are ready after part.
func (w *watcher) whole(part fantasy.StreamPart) (calls []fantasy.ToolCall) {
	if r := w.run; r.hostVets {
		return r.expected[len(r.jobs):]
	}
	fragment, ok := w.fragment(part)
	if !ok {
		return nil
	}
	for _, f := range w.calls.Add(fragment) {
		calls = append(calls, fantasy.ToolCall{ID: f.ID, Name: f.Name, Input: f.Args})
	}
	return calls
}

// fragment reads deltas as well as whole calls, since the providers for Chat
// Completions send no whole call before the end of the stream.
func (w *watcher) fragment(part fantasy.StreamPart) (relay.Fragment, bool) {
	open := w.open[part.ID]
	switch {
	case part.Type == fantasy.StreamPartTypeToolInputStart:
		w.opened++
		w.open[part.ID] = append(open, w.opened)
		return relay.Fragment{Index: w.opened, ID: part.ID, Name: part.ToolCallName}, true
	case part.Type == fantasy.StreamPartTypeToolInputDelta && len(open) > 0:
		return relay.Fragment{Index: open[len(open)-1], Args: part.Delta}, true
	case part.Type != fantasy.StreamPartTypeToolCall:
		return relay.Fragment{}, false
	case len(open) == 0:
		w.opened++
		open = []int{w.opened}
	}
	w.open[part.ID] = open[1:]
	return relay.Fragment{Index: open[0], ID: part.ID, Name: part.ToolCallName, Args: part.ToolCallInput}, true
}
