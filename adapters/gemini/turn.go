package geminibatch

import (
	"errors"
	"strings"

	"google.golang.org/genai"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/provider"
)

func (a *assembler) turn(results []batch.Result, err error) (Turn, error) {
	if errors.Is(err, provider.ErrTooLarge) {
		return Turn{Response: &a.whole, Results: results}, err
	}
	turn := Turn{Response: &a.whole, Results: results, Paused: a.response.Paused()}
	turn.More = len(results) > 0 && !turn.Paused
	var parts []*genai.Part
	for _, p := range a.parts {
		if p.call == nil || !p.call.Dropped() {
			parts = append(parts, p.replay())
		}
	}
	if len(parts) > 0 {
		a.candidate.Content = genai.NewContentFromParts(parts, genai.RoleModel)
		version := a.whole.ModelVersion
		turn.Outputs = a.outputs(results, !strings.Contains(version, "gemini-1.") && !strings.Contains(version, "gemini-2."))
		turn.Messages = append([]*genai.Content{a.candidate.Content}, turn.Outputs...)
	}
	if len(parts) > 0 || ended(a.candidate.FinishReason) {
		a.whole.Candidates = []*genai.Candidate{&a.candidate}
	}
	return turn, err
}

func (p *part) replay() *genai.Part {
	sent := p.Part
	if p.plain {
		sent.Text = p.text.String()
	}
	if p.call != nil {
		sent.FunctionCall = &genai.FunctionCall{ID: p.call.ID, Name: p.call.ReplayName()}
		if p.call.Closed() {
			sent.FunctionCall.Args = p.args.values()
		}
	}
	return &sent
}

// outputs returns the turn that answers the calls, which must have exactly one
// part for each. Unless media may be nested in a part, it follows that turn.
func (a *assembler) outputs(results []batch.Result, nested bool) []*genai.Content {
	if a.response.Paused() {
		return nil
	}
	var responses, after []*genai.Part
	for i, answer := range provider.Answers(results, true) {
		call := a.response.Calls()[i]
		key := "output"
		if answer.Failed {
			key = "error"
		}
		response := &genai.FunctionResponse{ID: call.ID, Name: call.ReplayName(), Response: map[string]any{key: answer.Text}}
		for _, m := range answer.Media {
			if nested {
				response.Parts = append(response.Parts, genai.NewFunctionResponsePartFromBytes(m.Data, m.MIMEType))
			} else {
				after = append(after, genai.NewPartFromText(call.Caption()), genai.NewPartFromBytes(m.Data, m.MIMEType))
			}
		}
		responses = append(responses, &genai.Part{FunctionResponse: response})
	}
	var outputs []*genai.Content
	for _, parts := range [][]*genai.Part{responses, after} {
		if len(parts) > 0 {
			outputs = append(outputs, genai.NewContentFromParts(parts, genai.RoleUser))
		}
	}
	return outputs
}
