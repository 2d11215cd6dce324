package openaibatch

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/packages/respjson"

	"github.com/toolbatch/toolbatch/batch/provider"
)

type chatCall struct {
	*provider.Call
	wireID    string // before it was made unique
	signature json.RawMessage
	announced bool // its header came again after its arguments had closed
}

// A fragment is a delta of a function call or of a custom one.
type fragment struct {
	id, kind, name, text string
	freeform             bool
}

func (a *chatAssembler) acceptCall(delta *openai.ChatCompletionChunkChoiceDeltaToolCall) error {
	f := fragment{id: delta.ID, kind: delta.Type, name: delta.Function.Name, text: delta.Function.Arguments}
	if raw := rawField(delta.JSON.ExtraFields, "custom"); raw != nil {
		var custom struct{ Name, Input string }
		if err := json.Unmarshal(raw, &custom); err != nil {
			return fmt.Errorf("the stream has a malformed custom tool call: %w", err)
		}
		f.name, f.text, f.freeform = custom.Name, custom.Input, true
	}
	blank := strings.TrimSpace(f.text) == ""
	call := a.latest[delta.Index]
	switch {
	case call == nil && blank && f.id == "" && f.name == "":
		return nil
	case call == nil:
		call = a.open(f)
	case call.endsAt(f, blank):
		call.End()
		if call.announced {
			f.id, f.name = cmp.Or(f.id, call.wireID), cmp.Or(f.name, call.Name)
		}
		call = a.open(f)
	case call.Started() && !blank:
		return fmt.Errorf("the arguments of a call of %q went on after their end", call.Name)
	case call.Started() || call.Closed() && call.Name != "":
		call.announced = call.announced || f.name != ""
	default:
		call.wireID = cmp.Or(call.wireID, f.id)
		call.ID = call.wireID
		if f.name != call.Name {
			a.response.Keep(len(call.Name) * len(f.name)) // joining copies
			call.Name += f.name
		}
	}
	a.latest[delta.Index] = call
	a.sign(call, delta.JSON.ExtraFields)
	if !call.Started() {
		call.Write(f.text)
	}
	if call.Closed() {
		call.End()
	}
	return nil
}

// endsAt reports whether f, on the same index, belongs to another call. An id
// alone does not tell: servers omit it, repeat it, or make one for each delta.
func (c *chatCall) endsAt(f fragment, blank bool) bool {
	otherID := f.id != "" && c.wireID != "" && f.id != c.wireID
	switch {
	case c.Name == "":
		return false
	case f.name == "":
		return c.Closed() && !blank && (c.announced || otherID)
	case otherID:
		return true
	case f.name == c.Name:
		return !blank && (c.Closed() || c.Freeform && f.id != "" && c.Holds(f.text))
	}
	restOfName := c.Blank() && c.wireID != "" && f.id == "" && f.kind == ""
	return !restOfName
}

func (a *chatAssembler) open(f fragment) *chatCall {
	call := &chatCall{Call: a.response.Open(f.id, f.name), wireID: f.id}
	call.Freeform = f.freeform
	a.calls = append(a.calls, call)
	return call
}

// sign keeps the thought signature that Gemini's compatible endpoint puts on a call.
func (a *chatAssembler) sign(call *chatCall, fields map[string]respjson.Field) {
	if raw := rawField(fields, extraContent); raw != nil {
		call.signature = raw
		a.response.Keep(len(raw))
	}
}
