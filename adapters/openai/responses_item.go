package openaibatch

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/toolbatch/toolbatch/batch/provider"
)

// An item keeps what goes back of an output item, whose own type is very large.
type item struct {
	id, wireID, kind, raw, caller string
	async, done                   bool
	whole                         bool // it is done, and not marked incomplete
	// calls is empty unless the item is ours to run. Only a shell call has several.
	calls     []*provider.Call
	maxOutput int64
}

func isCall(kind string) bool {
	return kind == functionItem || kind == customItem || nativeTools[kind] != ""
}

func (a *assembler) add(o *outputItem) *item {
	it := &item{id: o.ID, wireID: o.CallID, kind: o.Type}
	a.items = append(a.items, it)
	a.response.Keep(provider.ItemBytes + len(o.ID) + len(o.CallID) + len(o.Type) + len(o.Namespace))
	a.response.Continued()
	if isCall(o.Type) && a.offer.covers(o) {
		call := a.response.Open(o.CallID, cmp.Or(nativeTools[o.Type], o.Name))
		call.Namespace, call.Freeform = o.Namespace, o.Type == customItem
		it.calls = []*provider.Call{call}
	}
	return it
}

func (a *assembler) finish(it *item, o *outputItem) {
	if it.done {
		return
	}
	it.id, it.wireID = cmp.Or(o.ID, it.id), cmp.Or(o.CallID, it.wireID)
	it.raw, it.caller, it.async = o.RawJSON(), o.JSON.Caller.Raw(), o.Async
	it.done, it.whole = true, o.Status == "" || o.Status == "completed" || o.Status == "in_progress"
	if len(it.calls) > 0 && !a.offer.covers(o) {
		it.calls[0].Drop()
		it.calls = nil
	}
	if len(it.calls) == 0 {
		a.response.Keep(len(it.raw))
		return
	}
	call := it.calls[0]
	call.ID = it.wireID
	switch it.kind {
	case functionItem, customItem:
		call.Name, call.Namespace = cmp.Or(o.Name, call.Name), cmp.Or(o.Namespace, call.Namespace)
		arguments := cmp.Or(o.Input, o.Arguments.OfString, rawArguments(o))
		call.Write(arguments)
		a.response.Keep(len(it.raw) - len(arguments))
	default:
		a.translate(it)
	}
	// A program's calls stay in progress when they are done. A function's JSON shows
	// whether it is whole, but for the others only a complete response does.
	if o.Status != "in_progress" || it.kind == functionItem && call.Closed() {
		it.endCalls()
	}
}

func (it *item) endCalls() {
	if it.whole {
		for _, call := range it.calls {
			call.End()
		}
	}
}

// translate writes the calls that a patch or shell item stands for.
func (a *assembler) translate(it *item) {
	a.response.Keep(len(it.raw))
	var n native
	err := json.Unmarshal([]byte(it.raw), &n)
	var calls []string
	if err == nil {
		calls, err = n.arguments(it.kind)
	}
	if err != nil {
		it.calls[0].Reject(fmt.Errorf("not run: %w", err))
		return
	}
	it.maxOutput = n.Action.MaxOutput
	for i, arguments := range calls {
		if i > 0 {
			it.calls = append(it.calls, a.response.OpenAfter(it.calls[i-1], fmt.Sprintf("%s_%d", it.wireID, i+1), nativeTools[it.kind]))
		}
		it.calls[i].Write(arguments)
	}
}

// rawArguments returns arguments that a server sent as JSON, not as a string of it.
func rawArguments(o *outputItem) string {
	if raw := o.JSON.Arguments.Raw(); raw != `""` {
		return raw
	}
	return ""
}
