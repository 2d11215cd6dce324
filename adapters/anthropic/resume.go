package anthropicbatch

import (
	"encoding/json"
	"errors"

	"github.com/anthropics/anthropic-sdk-go/v2"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/provider"
)

// Resume finishes b, which comes from [batch.Executor.Resume], and returns what to
// append to the stored conversation. It needs nothing from the process that saw
// the stream. The turn has no Response, may be paused again, and otherwise has More.
//
// The conversation should end with the Messages of the paused turn, and must not
// have the results yet. If it lacks that turn, as after a crash, Messages starts
// with one made from the calls as they ran, without the model's text or reasoning.
// If it ends with other calls, the error is [provider.ErrOtherTurn].
//
// Calls made from code execution also need their container: store params.Container.
func Resume(b *batch.Batch, conversation []anthropic.MessageParam) (Turn, error) {
	a := &assembler{response: provider.NewResponse(b, dialect), message: new(anthropic.Message)}
	if n := len(conversation); n > 0 && provider.Recast(conversation[n-1], a.message) {
		a.adopt()
	}
	results, rebuilt, err := a.response.Resume()
	turn := Turn{Results: results, Paused: a.response.Paused()}
	if errors.Is(err, provider.ErrOtherTurn) {
		return turn, err
	}
	if rebuilt && len(results) > 0 {
		var uses []blockParam
		for _, call := range a.response.Calls() {
			uses = append(uses, anthropic.NewToolUseBlock(call.ID, json.RawMessage(call.Replay()), call.ReplayName()))
		}
		turn.Messages = []anthropic.MessageParam{anthropic.NewAssistantMessage(uses...)}
	}
	turn.Outputs, turn.More = a.outputs(results), !turn.Paused
	turn.Messages = append(turn.Messages, turn.Outputs...)
	return turn, err
}
