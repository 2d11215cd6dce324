package geminibatch

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"google.golang.org/genai"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/provider"
)

// An assembler joins the chunks of the first candidate. It changes none of them.
type assembler struct {
	response  *provider.Response
	whole     genai.GenerateContentResponse
	candidate genai.Candidate
	parts     []*part
	streaming *part // the call whose arguments are still arriving
}

type part struct {
	genai.Part
	plain bool            // it is only text, which may be joined to more
	text  strings.Builder // if plain
	call  *provider.Call
	args  arguments
}

func newAssembler(b *batch.Batch) *assembler {
	return &assembler{response: provider.NewResponse(b, dialect)}
}

func (a *assembler) Accept(next **genai.GenerateContentResponse) error {
	chunk := *next
	if chunk == nil {
		return nil
	}
	w := &a.whole
	w.SDKHTTPResponse, w.CreateTime = cmp.Or(chunk.SDKHTTPResponse, w.SDKHTTPResponse), cmp.Or(chunk.CreateTime, w.CreateTime)
	w.ModelVersion, w.ResponseID = cmp.Or(chunk.ModelVersion, w.ModelVersion), cmp.Or(chunk.ResponseID, w.ResponseID)
	w.PromptFeedback, w.UsageMetadata = cmp.Or(chunk.PromptFeedback, w.PromptFeedback), cmp.Or(chunk.UsageMetadata, w.UsageMetadata)
	for _, candidate := range chunk.Candidates {
		if candidate != nil && candidate.Index == 0 {
			return a.acceptCandidate(candidate)
		}
	}
	return nil
}

func (a *assembler) acceptCandidate(candidate *genai.Candidate) error {
	earlier := a.candidate
	a.candidate = *candidate
	a.candidate.GroundingMetadata = cmp.Or(candidate.GroundingMetadata, earlier.GroundingMetadata)
	a.candidate.CitationMetadata = cmp.Or(candidate.CitationMetadata, earlier.CitationMetadata)
	a.candidate.URLContextMetadata = cmp.Or(candidate.URLContextMetadata, earlier.URLContextMetadata)
	if !ended(candidate.FinishReason) || failed(earlier.FinishReason) {
		a.candidate.FinishReason, a.candidate.FinishMessage = earlier.FinishReason, earlier.FinishMessage
	}
	if failed(a.candidate.FinishReason) {
		a.response.Hold() // the server may have closed a call that was cut off
	}
	if candidate.Content == nil {
		return nil
	}
	for _, p := range candidate.Content.Parts {
		if p == nil {
			continue
		}
		a.response.Keep(len(p.Text) + len(p.ThoughtSignature))
		if p.FunctionCall == nil {
			a.acceptOther(p)
		} else if err := a.acceptCall(p); err != nil {
			return err
		}
	}
	return nil
}

func ended(reason genai.FinishReason) bool {
	return reason != "" && reason != genai.FinishReasonUnspecified
}

func failed(reason genai.FinishReason) bool { return ended(reason) && reason != genai.FinishReasonStop }

func (a *assembler) add(p *genai.Part) *part {
	a.parts = append(a.parts, &part{Part: *p})
	a.response.Keep(provider.ItemBytes)
	return a.parts[len(a.parts)-1]
}

// acceptOther joins neighboring texts, but never one that has a signature.
func (a *assembler) acceptOther(p *genai.Part) {
	rest := *p
	rest.Text, rest.Thought = "", false
	if !reflect.ValueOf(&rest).Elem().IsZero() {
		encoded, _ := provider.Marshal(&rest) // only to measure it
		a.response.Keep(len(encoded))
		a.add(p)
		return
	}
	if p.Text == "" {
		return // it would go back as a part with no data, which the API refuses
	}
	if n := len(a.parts); n == 0 || !a.parts[n-1].plain || a.parts[n-1].Thought != p.Thought {
		a.add(p).plain = true
	}
	a.parts[len(a.parts)-1].text.WriteString(p.Text)
}

func (a *assembler) acceptCall(p *genai.Part) error {
	piece := p.FunctionCall
	more := piece.WillContinue != nil && *piece.WillContinue
	current := a.streaming
	switch {
	case current == nil && piece.Name == "":
		if len(piece.Args)+len(piece.PartialArgs) > 0 {
			return errors.New("the response has arguments that belong to no call")
		}
		return nil
	case current == nil:
		current = a.add(p)
		current.call = a.response.Open(piece.ID, piece.Name)
	case piece.Name != "" && piece.Name != current.call.Name, piece.ID != "" && current.call.ID != "" && piece.ID != current.call.ID:
		return fmt.Errorf("a call of %q began before the call of %q had ended", piece.Name, current.call.Name)
	}
	if len(current.ThoughtSignature) == 0 {
		current.ThoughtSignature = p.ThoughtSignature
	}
	current.call.ID = cmp.Or(current.call.ID, piece.ID)
	streamed := more || a.streaming != nil
	if err := current.args.add(piece, a.response); err != nil {
		return fmt.Errorf("the arguments of a call of %q: %w", current.call.Name, err)
	}
	if a.streaming = current; more {
		return nil
	}
	a.streaming = nil
	return current.endCall(streamed)
}

func (p *part) endCall(streamed bool) error {
	if p.args.unfinished() {
		return nil
	}
	// A streamed call that ends before any argument may have been cut off.
	if values := p.args.values(); len(values) > 0 || !streamed {
		encoded, err := provider.Marshal(values)
		if err != nil {
			return err
		}
		p.call.Write(string(encoded))
	}
	p.call.End()
	return nil
}

func (a *assembler) Verdict() error {
	switch reason, feedback := a.candidate.FinishReason, a.whole.PromptFeedback; {
	case feedback != nil && feedback.BlockReason != "":
		return provider.Aborted(feedback.BlockReason)
	case !ended(reason):
		return provider.ErrNoEnd
	case reason == genai.FinishReasonMaxTokens || reason == genai.FinishReasonContinuation:
		return provider.Truncated(reason)
	case failed(reason):
		return provider.Aborted(reason)
	}
	return nil
}
