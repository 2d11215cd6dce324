package openaibatch

import (
	"errors"
	"slices"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/responses"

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
// If the server keeps the conversation, pass the paused turn's Messages alone, and
// send Outputs.
func Resume(b *batch.Batch, conversation []responses.ResponseInputItemUnionParam) (Turn, error) {
	journaled := map[string]bool{}
	for _, result := range b.Finish(nil) {
		journaled[result.Call.ID] = true
	}
	a := newAssembler(b)
	for _, o := range unanswered(conversation) {
		// The request's tools are not at hand, but the journal shows what was ours.
		if o.Type != customItem || journaled[o.CallID] {
			a.offer.custom = map[string]bool{o.Name: true}
			a.finish(a.add(o), o)
		}
	}
	results, rebuilt, err := a.response.Resume()
	turn := Turn{Results: results, Paused: a.response.Paused()}
	if errors.Is(err, provider.ErrOtherTurn) {
		return turn, err
	}
	if rebuilt {
		for _, call := range a.response.Calls() {
			it := &item{kind: functionItem, calls: []*provider.Call{call}}
			a.items, turn.Messages = append(a.items, it), append(turn.Messages, it.replayCall())
		}
	}
	turn.Outputs, turn.More = a.outputs(results), !turn.Paused
	turn.Messages = append(turn.Messages, turn.Outputs...)
	return turn, err
}

// unanswered returns the calls since the user's last message that have no output.
func unanswered(conversation []inputItem) []*outputItem {
	var calls []*outputItem
	answered := map[string]bool{}
	for _, stored := range slices.Backward(conversation) {
		o := new(outputItem)
		if !provider.Recast(stored, o) {
			continue
		}
		if o.Role == "user" {
			break
		}
		switch {
		case strings.HasSuffix(o.Type, "_output"):
			answered[o.CallID] = true
		case isCall(o.Type) && !answered[o.CallID]:
			calls = append(calls, o)
		}
	}
	slices.Reverse(calls)
	return calls
}

// ResumeChat is [Resume] for Chat Completions.
func ResumeChat(b *batch.Batch, conversation []openai.ChatCompletionMessageParamUnion) (ChatTurn, error) {
	return ChatServer{}.Resume(b, conversation)
}

// Resume is [ResumeChat] for this server.
func (s ChatServer) Resume(b *batch.Batch, conversation []openai.ChatCompletionMessageParamUnion) (ChatTurn, error) {
	a := s.newAssembler(b)
	var last openai.ChatCompletionChoice
	if n := len(conversation); n > 0 && provider.Recast(conversation[n-1], &last.Message) {
		a.adopt(&last)
	}
	results, rebuilt, err := a.response.Resume()
	turn := ChatTurn{Results: results, Paused: a.response.Paused()}
	if errors.Is(err, provider.ErrOtherTurn) {
		return turn, err
	}
	if rebuilt && len(results) > 0 {
		var assistant openai.ChatCompletionAssistantMessageParam
		for _, call := range a.response.Calls() {
			sent, _ := (&chatCall{Call: call}).replay()
			assistant.ToolCalls = append(assistant.ToolCalls, sent)
		}
		turn.Messages = []chatMessage{{OfAssistant: &assistant}}
	}
	turn.Outputs, turn.More = a.outputs(results), !turn.Paused
	turn.Messages = append(turn.Messages, turn.Outputs...)
	return turn, err
}
