package openaibatch

import (
	"encoding/json"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/responses"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/provider"
)

type inputItem = responses.ResponseInputItemUnionParam

func (a *assembler) turn(results []batch.Result, err error) (Turn, error) {
	var replay, outputs []inputItem
	keep := 0 // the API refuses reasoning that no item follows
	for _, it := range a.items {
		switch {
		case it.call != nil:
			replay = append(replay, it.replayCall())
			outputs = append(outputs, it.output(results[it.call.Index()]))
		case it.done && it.raw != "":
			replay = append(replay, param.Override[inputItem](withoutAuthor(it.raw)))
		default:
			continue
		}
		if it.kind != "reasoning" {
			keep = len(replay)
		}
	}
	messages := append(replay[:keep], outputs...)
	return Turn{Response: &a.last, Results: results, Messages: messages, Outputs: outputs, More: len(results) > 0}, err
}

// withoutAuthor removes created_by, which the API sends but does not accept.
func withoutAuthor(raw string) json.RawMessage {
	var fields map[string]json.RawMessage
	if json.Unmarshal([]byte(raw), &fields) != nil || fields["created_by"] == nil {
		return json.RawMessage(raw)
	}
	delete(fields, "created_by")
	item, _ := json.Marshal(fields) // it was just decoded
	return item
}

func (it *item) replayCall() inputItem {
	call := it.call
	var async param.Opt[bool]
	if it.async {
		async = openai.Bool(true)
	}
	if call.Freeform {
		p := &responses.ResponseCustomToolCallParam{
			ID: optional(it.id), CallID: call.ID, Name: call.Name, Namespace: optional(call.Namespace), Input: call.Replay(), Async: async,
		}
		p.SetExtraFields(it.callerField())
		return inputItem{OfCustomToolCall: p}
	}
	p := &responses.ResponseFunctionToolCallParam{
		ID: optional(it.id), CallID: call.ID, Name: call.Name, Namespace: optional(call.Namespace), Arguments: call.Replay(), Async: async,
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

func (it *item) output(result batch.Result) inputItem {
	var output responses.ResponseInputItemFunctionCallOutputOutputUnionParam
	if text, media := content(result); len(media) == 0 {
		output.OfString = openai.String(text)
	} else {
		output.OfResponseFunctionCallOutputItemArray = outputParts(text, media)
	}
	if it.call.Freeform {
		p := &responses.ResponseCustomToolCallOutputParam{
			CallID: it.call.ID,
			Output: param.Override[responses.ResponseCustomToolCallOutputOutputUnionParam](output), // the same on the wire
		}
		p.SetExtraFields(it.callerField())
		return inputItem{OfCustomToolCallOutput: p}
	}
	p := &responses.ResponseInputItemFunctionCallOutputParam{CallID: openai.String(it.call.ID), Output: output}
	p.SetExtraFields(it.callerField())
	return inputItem{OfFunctionCallOutput: p}
}

func outputParts(text string, media []batch.Media) responses.ResponseFunctionCallOutputItemListParam {
	type part = responses.ResponseFunctionCallOutputItemUnionParam
	var parts []part
	if text != "" {
		parts = append(parts, part{OfInputText: &responses.ResponseInputTextContentParam{Text: text}})
	}
	for _, m := range media {
		if url := openai.String(dataURL(m)); m.MIMEType == provider.PDF {
			parts = append(parts, part{OfInputFile: &responses.ResponseInputFileContentParam{FileData: url, Filename: openai.String(pdfName)}})
		} else {
			parts = append(parts, part{OfInputImage: &responses.ResponseInputImageContentParam{ImageURL: url, Detail: "auto"}})
		}
	}
	return parts
}
