package einobatch

import (
	"context"
	"slices"
	"strings"

	"github.com/cloudwego/eino/schema"

	"github.com/toolbatch/toolbatch/batch"
)

// A format converts between the results of a kind of tool and batch.Output.
type format[T any] struct {
	concat   func([]T) (T, error)
	toOutput func(T) batch.Output
	toResult func(batch.Output) T
}

var plain = format[string]{
	concat:   func(chunks []string) (string, error) { return strings.Join(chunks, ""), nil },
	toOutput: func(text string) batch.Output { return batch.Output{Text: text} },
	toResult: func(output batch.Output) string { return output.Text },
}

var enhanced = format[*schema.ToolResult]{
	concat:   schema.ConcatToolResults,
	toOutput: func(result *schema.ToolResult) batch.Output { return batch.Output{Text: textOf(result), Value: result} },
	toResult: func(output batch.Output) *schema.ToolResult {
		result, _ := output.Value.(*schema.ToolResult)
		if result != nil && textOf(result) == output.Text {
			return result
		}
		var parts []schema.ToolOutputPart
		if output.Text != "" {
			parts = append(parts, schema.ToolOutputPart{Type: schema.ToolPartTypeText, Text: output.Text})
		}
		if result != nil {
			parts = append(parts, slices.DeleteFunc(slices.Clone(result.Parts), isText)...)
		}
		return &schema.ToolResult{Parts: parts}
	},
}

func isText(part schema.ToolOutputPart) bool { return part.Type == schema.ToolPartTypeText }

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

// invoke runs a tool that returns its whole result.
func (f format[T]) invoke(j *job, tool toolFunc[T]) (none T, err error) {
	err = j.start(func(ctx context.Context, call batch.Call) (batch.Output, error) {
		result, err := tool(ctx, string(call.Args))
		return f.toOutput(result), err
	})
	if err != nil {
		return none, err
	}
	output, err := j.outcome()
	return f.toResult(output), err
}
