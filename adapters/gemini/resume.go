package geminibatch

import (
	"encoding/json"
	"errors"

	"google.golang.org/genai"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/provider"
)

// unsigned is the signature that the API documents for a call that has lost its own.
const unsigned = "skip_thought_signature_validator"

// Resume finishes b, which comes from [batch.Executor.Resume], and returns what to
// append to the stored conversation. It needs nothing from the process that saw
// the stream. The turn has no Response, may be paused again, and otherwise has More.
//
// The conversation should end with the Messages of the paused turn, and must not
// have the results yet. If it lacks that turn, as after a crash, Messages starts
// with one made from the calls as they ran, without the model's text or reasoning.
// If it ends with other calls, the error is [provider.ErrOtherTurn].
func Resume(b *batch.Batch, conversation []*genai.Content) (Turn, error) {
	a := newAssembler(b)
	if n := len(conversation); n > 0 && conversation[n-1] != nil {
		for _, p := range conversation[n-1].Parts {
			if p != nil && p.FunctionCall != nil {
				a.response.Open(p.FunctionCall.ID, p.FunctionCall.Name)
			}
		}
	}
	results, rebuilt, err := a.response.Resume()
	turn := Turn{Results: results, Paused: a.response.Paused()}
	if errors.Is(err, provider.ErrOtherTurn) {
		return turn, err
	}
	if rebuilt && len(results) > 0 {
		var parts []*genai.Part
		for _, call := range a.response.Calls() {
			sent := &genai.FunctionCall{ID: call.ID, Name: call.ReplayName()}
			_ = json.Unmarshal([]byte(call.Replay()), &sent.Args) // it is an object
			parts = append(parts, &genai.Part{FunctionCall: sent})
		}
		parts[0].ThoughtSignature = []byte(unsigned)
		turn.Messages = []*genai.Content{genai.NewContentFromParts(parts, genai.RoleModel)}
	}
	// The model's version is unknown, and every model takes media in a turn of its own.
	turn.Outputs, turn.More = a.outputs(results, false), !turn.Paused
	turn.Messages = append(turn.Messages, turn.Outputs...)
	return turn, err
}
