package einobatch

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/cloudwego/eino/callbacks"
	"github.com/cloudwego/eino/schema"

	"github.com/toolbatch/toolbatch/batch/provider"
)

// cutOff reports whether the model did not get to finish message. Eino passes
// each provider's own reason on, and none if the stream just stopped. Providers
// keep adding ways to fail, so it is the good reasons that are listed.
func cutOff(message *schema.Message) bool {
	var reason string
	if message.ResponseMeta != nil {
		reason = strings.ToLower(message.ResponseMeta.FinishReason)
	}
	switch reason {
	case "", "null":
		return slices.ContainsFunc(message.ToolCalls, func(call schema.ToolCall) bool { return provider.Unclosed(call.Function.Arguments) })
	case "stop", "tool_calls", "tool_call", "function_call", "tool_use", "end_turn", "stop_sequence", "pause_turn",
		"completed", "complete", "eos", "eos_token", "normal":
		return false
	}
	return true
}

// messageOf returns the calls, the finish reason and the extras of either kind of message, or nil.
func messageOf(input callbacks.CallbackInput) *schema.Message {
	agentic, _ := input.(*schema.AgenticMessage)
	if agentic == nil {
		message, _ := input.(*schema.Message)
		return message
	}
	message := &schema.Message{ResponseMeta: &schema.ResponseMeta{FinishReason: finishReason(agentic.ResponseMeta)}, Extra: agentic.Extra}
	for _, block := range agentic.ContentBlocks {
		if block == nil || block.Type != schema.ContentBlockTypeFunctionToolCall || block.FunctionToolCall == nil {
			continue
		}
		given := block.FunctionToolCall
		call := schema.ToolCall{ID: given.CallID, Function: schema.FunctionCall{Name: given.Name, Arguments: given.Arguments}}
		if block.StreamingMeta != nil {
			call.Index = &block.StreamingMeta.Index
		}
		message.ToolCalls = append(message.ToolCalls, call)
	}
	return message
}

func finishReason(meta *schema.AgenticResponseMeta) (reason string) {
	if meta == nil {
		return ""
	}
	if openai := meta.OpenAIExtension; openai != nil {
		reason = string(openai.Status)
	}
	if claude := meta.ClaudeExtension; claude != nil {
		reason = cmp.Or(reason, claude.StopReason)
	}
	if gemini := meta.GeminiExtension; gemini != nil {
		reason = cmp.Or(reason, gemini.FinishReason)
	}
	if reason != "" || meta.Extension == nil {
		return reason
	}
	// The other models have types of their own, with the field names of OpenAI's APIs.
	var other struct {
		Tagged   string `json:"finish_reason"`
		Untagged string `json:"FinishReason"`
		Status   string `json:"status"`
	}
	data, _ := json.Marshal(meta.Extension) // what cannot be read gives no reason
	_ = json.Unmarshal(data, &other)
	return cmp.Or(other.Tagged, other.Untagged, other.Status)
}
