package einobatch

import (
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"

	"github.com/cloudwego/eino/schema"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/provider"
)

// A format converts between the results of a kind of tool and batch.Output.
type format[T any] struct {
	concat   func([]T) (T, error)
	toOutput func(T) batch.Output
	toResult func(batch.Output) T
	// fit returns the output to send for a result: within the budget, and such that a provider takes it.
	fit func(batch.Result) batch.Output
}

var plain = format[string]{
	concat:   func(chunks []string) (string, error) { return strings.Join(chunks, ""), nil },
	toOutput: func(text string) batch.Output { return batch.Output{Text: text} },
	toResult: func(output batch.Output) string { return output.Text },
	fit:      func(result batch.Result) batch.Output { return batch.Output{Text: answerFor(result, nil).Text} },
}

var enhanced = format[*schema.ToolResult]{
	concat:   schema.ConcatToolResults,
	toOutput: func(result *schema.ToolResult) batch.Output { return batch.Output{Text: textOf(result), Value: result} },
	toResult: func(output batch.Output) *schema.ToolResult {
		result := toolResultOf(output)
		if textOf(result) == output.Text {
			return result
		}
		var parts []schema.ToolOutputPart
		if output.Text != "" {
			parts = append(parts, schema.ToolOutputPart{Type: schema.ToolPartTypeText, Text: output.Text})
		}
		return &schema.ToolResult{Parts: append(parts, slices.DeleteFunc(slices.Clone(result.Parts), isText)...)}
	},
	fit: fitParts,
}

func answerFor(result batch.Result, media []batch.Media) provider.Answer {
	result.Output.Media = media
	return provider.Answers([]batch.Result{result}, true)[0]
}

// fitParts fits each picture that is given as data, in its place. Other parts are the model's business.
func fitParts(result batch.Result) batch.Output {
	var parts []schema.ToolOutputPart
	var lines []string
	for _, part := range toolResultOf(result.Output).Parts {
		if part.Type != schema.ToolPartTypeImage || part.Image == nil || part.Image.Base64Data == nil {
			parts = append(parts, part)
			continue
		}
		image := *part.Image
		data, _ := base64.StdEncoding.DecodeString(*image.Base64Data) // what is left of it is then no picture
		answer := answerFor(batch.Result{}, []batch.Media{{MIMEType: image.MIMEType, Data: data}})
		if answer.Text != "" {
			lines = append(lines, answer.Text)
		}
		for _, media := range answer.Media {
			image.MIMEType, image.Base64Data = media.MIMEType, new(base64.StdEncoding.EncodeToString(media.Data))
			part.Image = &image
			parts = append(parts, part)
		}
	}
	if result.Text() != "" || len(lines) == 0 && !hasMedia(parts) {
		lines = slices.Insert(lines, 0, answerFor(result, nil).Text)
	}
	return batch.Output{Text: strings.Join(lines, "\n"), Value: &schema.ToolResult{Parts: parts}}
}

// toolResultOf returns the tool's own result, which is never nil.
func toolResultOf(output batch.Output) *schema.ToolResult {
	if result, _ := output.Value.(*schema.ToolResult); result != nil {
		return result
	}
	result := new(schema.ToolResult)
	if saved, ok := output.Value.(json.RawMessage); ok {
		_ = json.Unmarshal(saved, result) // any other value that a hook put there has no parts
	}
	return result
}

func isText(part schema.ToolOutputPart) bool { return part.Type == schema.ToolPartTypeText }

func hasMedia(parts []schema.ToolOutputPart) bool {
	return slices.ContainsFunc(parts, func(part schema.ToolOutputPart) bool { return !isText(part) })
}

func textOf(result *schema.ToolResult) string {
	if result == nil {
		return ""
	}
	var text strings.Builder
	for _, part := range result.Parts {
		if isText(part) {
			text.WriteString(part.Text)
		}
	}
	return text.String()
}
