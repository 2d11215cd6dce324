package fantasybatch

import (
	"context"

	"charm.land/fantasy"

	"github.com/toolbatch/toolbatch/batch/provider"
)

// A model shows what no callback does: where each attempt at a step begins, the
// calls of a Generate, and arguments before fantasy has repaired them. Only
// those tell of a cut where a provider gives "tool-calls" as the reason for any
// response that has a call.
type model struct {
	fantasy.LanguageModel
	run *run
}

func (r *run) wrapModel(m fantasy.LanguageModel) fantasy.LanguageModel {
	if m == nil {
		return nil
	}
	return &model{m, r}
}

func (m *model) Stream(ctx context.Context, call fantasy.Call) (fantasy.StreamResponse, error) {
	r := m.run
	r.beginStep(call)
	parts, err := m.LanguageModel.Stream(ctx, call)
	if err != nil {
		return nil, err
	}
	return func(yield func(fantasy.StreamPart) bool) {
		early := watcher{run: r, open: map[string][]int{}}
		parts(func(part fantasy.StreamPart) bool {
			switch part.Type {
			case fantasy.StreamPartTypeFinish:
				r.finished = finishedWell(part.FinishReason)
			case fantasy.StreamPartTypeToolCall:
				r.unclosed = r.unclosed || provider.Unclosed(part.ToolCallInput)
			}
			if !yield(part) {
				r.endStep(errDropped) // at an error, the model's or a callback's
				return false
			}
			early.see(ctx, part)
			return true
		})
		if r.cutOff() {
			r.dropEarly()
		}
	}, nil
}

func (m *model) Generate(ctx context.Context, call fantasy.Call) (*fantasy.Response, error) {
	r := m.run
	r.beginStep(call)
	response, err := m.LanguageModel.Generate(ctx, call)
	if err != nil || response == nil {
		return response, err
	}
	for _, content := range response.Content.ToolCalls() {
		r.unclosed = r.unclosed || provider.Unclosed(content.Input)
		if !content.ProviderExecuted {
			r.unchecked = append(r.unchecked, toolCall(content))
		}
	}
	r.finished = finishedWell(response.FinishReason)
	return response, nil
}

// finishedWell allows "stop", which some providers give for a response with calls.
func finishedWell(reason fantasy.FinishReason) bool {
	return reason == fantasy.FinishReasonToolCalls || reason == fantasy.FinishReasonStop
}
