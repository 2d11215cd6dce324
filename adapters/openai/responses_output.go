package openaibatch

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/responses"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/provider"
)

type (
	functionPart = responses.ResponseFunctionCallOutputItemUnionParam
	customPart   = responses.ResponseCustomToolCallOutputOutputOutputContentListItemUnionParam
)

// outputs returns an output item for each call that goes back.
func (a *assembler) outputs(results []batch.Result) []inputItem {
	if a.response.Paused() {
		return nil
	}
	answers := provider.Answers(results, true)
	var outputs []inputItem
	for _, it := range a.items {
		if !it.answered() {
			continue
		}
		switch it.kind {
		case functionItem:
			outputs = append(outputs, it.functionOutput(answers[it.calls[0].Index()]))
		case customItem:
			outputs = append(outputs, it.customOutput(answers[it.calls[0].Index()]))
		default:
			outputs = append(outputs, it.nativeOutput(results))
		}
	}
	return outputs
}

func (it *item) functionOutput(answer provider.Answer) inputItem {
	p := &responses.ResponseInputItemFunctionCallOutputParam{CallID: openai.String(it.calls[0].ID)}
	p.SetExtraFields(it.callerField())
	parts := &p.Output.OfResponseFunctionCallOutputItemArray
	if text := flagged(answer); len(answer.Media) == 0 {
		p.Output.OfString = openai.String(text)
	} else if text != "" {
		*parts = append(*parts, functionPart{OfInputText: &responses.ResponseInputTextContentParam{Text: text}})
	}
	for _, m := range answer.Media {
		if url := openai.String(dataURL(m)); m.MIMEType == provider.PDF {
			*parts = append(*parts, functionPart{OfInputFile: &responses.ResponseInputFileContentParam{FileData: url, Filename: openai.String(pdfName)}})
		} else {
			*parts = append(*parts, functionPart{OfInputImage: &responses.ResponseInputImageContentParam{ImageURL: url, Detail: "auto"}})
		}
	}
	return inputItem{OfFunctionCallOutput: p}
}

// customOutput is the same on the wire as functionOutput, but the SDK has other types for it.
func (it *item) customOutput(answer provider.Answer) inputItem {
	output := it.functionOutput(answer).OfFunctionCallOutput.Output
	p := &responses.ResponseCustomToolCallOutputParam{CallID: it.calls[0].ID}
	p.SetExtraFields(it.callerField())
	p.Output.OfString = output.OfString
	for _, from := range output.OfResponseFunctionCallOutputItemArray {
		var part customPart
		switch {
		case from.OfInputText != nil:
			part.OfInputText = &responses.ResponseInputTextParam{Text: from.OfInputText.Text}
		case from.OfInputFile != nil:
			part.OfInputFile = &responses.ResponseInputFileParam{FileData: from.OfInputFile.FileData, Filename: from.OfInputFile.Filename}
		default:
			part.OfInputImage = &responses.ResponseInputImageParam{ImageURL: from.OfInputImage.ImageURL, Detail: "auto"}
		}
		p.Output.OfOutputContentList = append(p.Output.OfOutputContentList, part)
	}
	return inputItem{OfCustomToolCallOutput: p}
}

func (it *item) nativeOutput(all []batch.Result) inputItem {
	var results []batch.Result
	for _, call := range it.calls {
		results = append(results, all[call.Index()])
	}
	id, answers := it.calls[0].ID, provider.Answers(results, false)
	switch it.kind {
	case patchItem:
		p := &responses.ResponseInputItemApplyPatchCallOutputParam{CallID: id, Status: "completed", Output: openai.String(answers[0].Text)}
		if answers[0].Failed {
			p.Status = "failed"
		}
		p.SetExtraFields(it.callerField())
		return inputItem{OfApplyPatchCallOutput: p}
	case shellItem:
		p := &responses.ResponseInputItemShellCallOutputParam{CallID: id}
		if it.maxOutput > 0 {
			p.MaxOutputLength = openai.Int(it.maxOutput)
		}
		for i, result := range results {
			p.Output = append(p.Output, commandOutput(result, answers[i].Text))
		}
		p.SetExtraFields(it.callerField())
		return inputItem{OfShellCallOutput: p}
	}
	// The API pairs this one by call_id, which the SDK's type lacks.
	return param.Override[inputItem](json.RawMessage(encode(map[string]string{
		"type": "local_shell_call_output", "call_id": id, "output": flagged(answers[0]),
	})))
}

func commandOutput(result batch.Result, text string) responses.ResponseFunctionShellCallOutputContentParam {
	var ran struct {
		ExitCode       int64 `json:"exit_code"`
		TimedOut       bool  `json:"timed_out"`
		Stdout, Stderr string
	}
	if value, err := json.Marshal(result.Output.Value); err == nil { // after a resume it is JSON already
		_ = json.Unmarshal(value, &ran) // a value of another shape says nothing
	}
	out := responses.ResponseFunctionShellCallOutputContentParam{Stdout: text}
	// The text has the last word, since a hook or the budget may have cut it.
	if rest, ok := strings.CutPrefix(text, ran.Stdout+ran.Stderr); ok && len(rest) < len(text) {
		out.Stdout, out.Stderr = ran.Stdout, ran.Stderr+rest
	} else if !result.Status.Ran() {
		out.Stdout, out.Stderr = "", text
	}
	if ran.TimedOut || result.Status.Ran() && errors.Is(result.Err, context.DeadlineExceeded) {
		out.Outcome.OfTimeout = new(responses.NewResponseFunctionShellCallOutputContentOutcomeTimeoutParam())
		return out
	}
	if ran.ExitCode == 0 && result.Err != nil {
		ran.ExitCode = 1
		var exit interface{ ExitCode() int }
		if errors.As(result.Err, &exit) {
			ran.ExitCode = int64(exit.ExitCode())
		}
	}
	out.Outcome.OfExit = &responses.ResponseFunctionShellCallOutputContentOutcomeExitParam{ExitCode: ran.ExitCode}
	return out
}
