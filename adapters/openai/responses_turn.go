package openaibatch

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/responses"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/provider"
)

type inputItem = responses.ResponseInputItemUnionParam

func (a *assembler) turn(results []batch.Result, err error) (Turn, error) {
	if errors.Is(err, provider.ErrTooLarge) {
		return Turn{Response: &a.last, Results: results}, err
	}
	var replay []inputItem
	keep := 0 // the API refuses reasoning that no item follows
	for _, it := range a.items {
		switch {
		case it.answered() && nativeTools[it.kind] == "":
			replay = append(replay, it.replayCall())
		case it.answered(), len(it.calls) == 0 && it.done && it.raw != "":
			replay = append(replay, it.replayRaw())
		default:
			continue
		}
		if it.kind != "reasoning" {
			keep = len(replay)
		}
	}
	outputs := a.outputs(results)
	return Turn{
		Response: &a.last, Results: results, Messages: append(replay[:keep], outputs...), Outputs: outputs,
		More: len(outputs) > 0, Paused: a.response.Paused(),
	}, err
}

// answered reports whether the item goes back with an output. A patch or shell
// call that was cut off has no form that the API would take.
func (it *item) answered() bool {
	if nativeTools[it.kind] != "" && !it.whole {
		return false
	}
	return slices.ContainsFunc(it.calls, func(c *provider.Call) bool { return !c.Dropped() })
}

// replayRaw returns the item as it came, less created_by, which the API sends but does not accept.
func (it *item) replayRaw() inputItem {
	var fields map[string]json.RawMessage
	renamed := len(it.calls) > 0 && it.calls[0].ID != it.wireID
	if !renamed && !strings.Contains(it.raw, `"created_by"`) || json.Unmarshal([]byte(it.raw), &fields) != nil {
		return param.Override[inputItem](json.RawMessage(it.raw))
	}
	delete(fields, "created_by")
	if renamed {
		fields["call_id"] = json.RawMessage(encode(it.calls[0].ID))
	}
	return param.Override[inputItem](json.RawMessage(encode(fields)))
}

func (it *item) replayCall() inputItem {
	call := it.calls[0]
	var async param.Opt[bool]
	if it.async {
		async = openai.Bool(true)
	}
	if call.Freeform {
		p := &responses.ResponseCustomToolCallParam{
			ID: optional(it.id), CallID: call.ID, Name: call.ReplayName(), Namespace: optional(call.Namespace), Input: call.Replay(), Async: async,
		}
		p.SetExtraFields(it.callerField())
		return inputItem{OfCustomToolCall: p}
	}
	p := &responses.ResponseFunctionToolCallParam{
		ID: optional(it.id), CallID: call.ID, Name: call.ReplayName(), Namespace: optional(call.Namespace), Arguments: call.Replay(), Async: async,
	}
	p.SetExtraFields(it.callerField())
	return inputItem{OfFunctionCall: p}
}

// callerField names the program that made the call, if one did. Both the call and its result need it.
func (it *item) callerField() map[string]any {
	if it.caller == "" || it.caller == "null" {
		return nil
	}
	return map[string]any{"caller": json.RawMessage(it.caller)}
}
