package fantasybatch

import (
	"context"
	"errors"
	"slices"
	"sync"

	"charm.land/fantasy"
)

var errUnsupported = errors.New("fantasybatch: this version of fantasy is not supported")

// A behavior is what fantasy does with two calls of which the first returns an error.
type behavior struct {
	generateRan, streamRan int  // how many of them
	failed                 bool // Stream returned the error
	modelAsked             bool // Generate went on to another step
}

var (
	errorsEndRun     = behavior{generateRan: 1, streamRan: 2, failed: true}     // as in v0.41
	errorsAreResults = behavior{generateRan: 2, streamRan: 2, modelAsked: true} // as in v0.48
)

// observed tries fantasy out, once. The adapter starts calls before fantasy asks
// for them, so it has to know which ones fantasy is going to ask for, and a
// version number would not tell that of a fork or a later release.
var observed = sync.OnceValue(func() behavior {
	errTrial, ran := errors.New("trial"), 0
	tool := fantasy.NewAgentTool("trial", "", func(_ context.Context, _ struct{}, call fantasy.ToolCall) (fantasy.ToolResponse, error) {
		ran++
		if call.ID == "1" {
			return fantasy.ToolResponse{}, errTrial
		}
		return fantasy.NewTextResponse("ok"), nil
	})
	newAgent := func() fantasy.Agent {
		ran = 0
		return fantasy.NewAgent(new(trialModel), fantasy.WithTools(tool))
	}
	var b behavior
	result, err := newAgent().Generate(context.Background(), fantasy.AgentCall{Prompt: "trial"})
	b.generateRan, b.modelAsked = ran, err == nil && len(result.Steps) > 1
	_, err = newAgent().Stream(context.Background(), fantasy.AgentStreamCall{Prompt: "trial"})
	b.streamRan, b.failed = ran, errors.Is(err, errTrial)
	return b
})

func (b behavior) known() bool { return b == errorsEndRun || b == errorsAreResults }

// A trialModel makes two calls, and then none.
type trialModel struct {
	fantasy.LanguageModel
	asked bool
}

func (*trialModel) Provider() string { return "trial" }
func (*trialModel) Model() string    { return "trial" }

func (m *trialModel) Generate(context.Context, fantasy.Call) (*fantasy.Response, error) {
	if m.asked {
		return &fantasy.Response{FinishReason: fantasy.FinishReasonStop}, nil
	}
	m.asked = true
	return &fantasy.Response{FinishReason: fantasy.FinishReasonToolCalls, Content: fantasy.ResponseContent{
		fantasy.ToolCallContent{ToolCallID: "1", ToolName: "trial", Input: "{}"},
		fantasy.ToolCallContent{ToolCallID: "2", ToolName: "trial", Input: "{}"},
	}}, nil
}

func (m *trialModel) Stream(ctx context.Context, call fantasy.Call) (fantasy.StreamResponse, error) {
	response, err := m.Generate(ctx, call)
	var parts []fantasy.StreamPart
	for _, c := range response.Content.ToolCalls() {
		parts = append(parts, fantasy.StreamPart{Type: fantasy.StreamPartTypeToolCall, ID: c.ToolCallID, ToolCallName: c.ToolName, ToolCallInput: c.Input})
	}
	return slices.Values(append(parts, fantasy.StreamPart{Type: fantasy.StreamPartTypeFinish, FinishReason: response.FinishReason})), err
}
