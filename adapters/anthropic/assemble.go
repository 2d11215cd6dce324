package anthropicbatch

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"

	"github.com/toolbatch/toolbatch/batch/provider"
)

type event = anthropic.MessageStreamEventUnion

// compaction is a type of block, and a reason to stop after one.
const compaction = "compaction"

// An assembler leaves the bookkeeping to Message.Accumulate, but joins deltas
// itself: Accumulate copies all the text so far for each delta, and turns input
// that was cut off into {}.
type assembler struct {
	response     *provider.Response
	message      *anthropic.Message
	blocks       []*block // one for each of message.Content
	begun, ended bool
	// fromCode means that a program awaits a result. It takes only text, and
	// the message may then hold nothing but results.
	fromCode bool
}

type block struct {
	call                             *provider.Call // nil unless the tool is ours to run
	text, thinking, signature, input strings.Builder
	stopped                          bool
}

func (a *assembler) Accept(e *event) error {
	switch e.Type {
	case "content_block_delta", "content_block_stop":
		if e.Index < 0 || e.Index >= int64(len(a.blocks)) || a.blocks[e.Index].stopped {
			return fmt.Errorf("the stream has a %s for block %d, which is not open", e.Type, e.Index)
		}
		if e.Type == "content_block_stop" {
			a.stop(int(e.Index))
			return nil
		}
		if e.Delta.Type == "compaction_delta" {
			a.response.Keep(provider.ItemBytes + len(e.RawJSON()))
			return compact(&a.message.Content[e.Index], e.JSON.Delta.Raw())
		}
		if a.join(a.blocks[e.Index], &e.Delta) {
			return nil
		}
	case "message_start":
		if a.begun || len(a.blocks) > 0 {
			return errors.New("the stream has a second message_start")
		}
		a.begun = true
	case "message_stop":
		a.ended = true
		return nil
	case "content_block_start":
		a.ended = false
	}
	a.response.Keep(provider.ItemBytes + len(e.RawJSON()))
	if err := a.message.Accumulate(*e); err != nil {
		a.message.Content = a.message.Content[:len(a.blocks)]
		return err
	}
	switch e.Type {
	case "message_start":
		a.adopt() // calls made from code execution can arrive here, whole
	case "content_block_start":
		a.open()
	}
	return nil
}

// join reports whether it took the delta.
func (a *assembler) join(b *block, delta *anthropic.MessageStreamEventUnionDelta) bool {
	switch delta.Type {
	case "text_delta":
		b.text.WriteString(delta.Text)
	case "thinking_delta":
		b.thinking.WriteString(delta.Thinking)
	case "signature_delta":
		b.signature.WriteString(delta.Signature)
	case "input_json_delta":
		b.input.WriteString(delta.PartialJSON)
	default:
		return false
	}
	a.response.Keep(len(delta.Text) + len(delta.Thinking) + len(delta.Signature) + len(delta.PartialJSON))
	return true
}

// compact puts the fields of a compaction delta, which are whole, into its block.
// Only the SDK's Beta types know them.
func compact(content *anthropic.ContentBlockUnion, delta string) error {
	fields := map[string]json.RawMessage{}
	if content.Type != compaction || json.Unmarshal([]byte(content.RawJSON()), &fields) != nil || json.Unmarshal([]byte(delta), &fields) != nil {
		return errors.New("the stream has a compaction_delta that fits no compaction block")
	}
	fields["type"] = []byte(`"` + compaction + `"`)
	block, _ := provider.Marshal(fields) // it was just decoded
	*content = anthropic.ContentBlockUnion{}
	return content.UnmarshalJSON(block)
}

func (a *assembler) open() *block {
	b, content := new(block), &a.message.Content[len(a.blocks)]
	a.blocks = append(a.blocks, b)
	a.response.Continued()
	if content.Type == "tool_use" {
		b.call = a.response.Open(content.ID, content.Name)
		b.call.Namespace = content.ToolsetName
		a.fromCode = a.fromCode || strings.HasPrefix(content.AsToolUse().Caller.Type, "code_execution")
	}
	return b
}

// adopt takes in the blocks that the message already has.
func (a *assembler) adopt() {
	for i := range a.message.Content {
		b := a.open()
		b.stopped = true
		b.endCall(string(a.message.Content[i].Input))
	}
}

func (b *block) endCall(input string) {
	if b.call == nil {
		return
	}
	// A block starts with {} as a placeholder, which says nothing of its input.
	if input != "{}" || b.input.Len() > 0 {
		b.call.Write(input)
	}
	b.call.End()
}

func (a *assembler) stop(index int) {
	b := a.blocks[index]
	b.endCall(a.flush(index))
	b.stopped = true
}

// flush moves a block's deltas into the message, and returns its input as it arrived.
func (a *assembler) flush(index int) string {
	b, content := a.blocks[index], &a.message.Content[index]
	content.Text += b.text.String()
	content.Thinking += b.thinking.String()
	content.Signature += b.signature.String()
	input := string(content.Input)
	if b.input.Len() > 0 {
		input = b.input.String()
		content.Input = []byte(input)
	}
	_ = a.message.Accumulate(event{Type: "content_block_stop", Index: int64(index)}) // the index is valid
	return input
}

// close completes the message with what there is.
func (a *assembler) close() {
	for i, b := range a.blocks {
		if !b.stopped {
			a.flush(i)
		}
	}
	_ = a.message.Accumulate(event{Type: "message_stop"}) // cannot fail
}

func (a *assembler) Verdict() error {
	reason := a.message.StopReason
	if !a.ended || reason == "" {
		return provider.ErrNoEnd
	}
	switch reason {
	case anthropic.StopReasonToolUse, anthropic.StopReasonEndTurn, anthropic.StopReasonPauseTurn, compaction:
		return nil
	case anthropic.StopReasonStopSequence:
		if n := len(a.blocks); n == 0 || a.blocks[n-1].call == nil {
			return nil
		}
		return provider.Truncated(reason) // it matched inside a call
	case anthropic.StopReasonMaxTokens, anthropic.StopReasonModelContextWindowExceeded:
		return provider.Truncated(reason)
	}
	return provider.Aborted(reason)
}
