package anthropicbatch

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/anthropics/anthropic-sdk-go/v2"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/provider"
)

type blockParam = anthropic.ContentBlockParamUnion

func (a *assembler) turn(results []batch.Result, err error) Turn {
	turn := Turn{Response: a.message, Results: results, Paused: a.response.Paused()}
	if errors.Is(err, ErrAborted) || errors.Is(err, provider.ErrTooLarge) {
		return turn
	}
	content := a.replay(err == nil || turn.Paused)
	if len(content) == 0 {
		return turn
	}
	turn.Outputs = a.outputs(results)
	turn.Messages = append([]anthropic.MessageParam{anthropic.NewAssistantMessage(content...)}, turn.Outputs...)
	interrupted := a.message.StopReason == anthropic.StopReasonPauseTurn || a.message.StopReason == compaction
	turn.More = !turn.Paused && (len(results) > 0 || interrupted)
	if last := content[len(content)-1].OfText; last != nil && turn.More && len(results) == 0 {
		last.Text = strings.TrimRightFunc(last.Text, unicode.IsSpace) // a request may not end in the assistant's white space
	}
	return turn
}

func isThinking(content *anthropic.ContentBlockUnion) bool {
	return content.Type == "thinking" || content.Type == "redacted_thinking"
}

// replay returns the assistant's turn, less the blocks that the API would refuse.
func (a *assembler) replay(complete bool) []blockParam {
	answered := map[string]bool{}
	for i, b := range a.blocks {
		answered[a.message.Content[i].ToolUseID] = b.stopped
	}
	var blocks []blockParam
	keep := 0 // a turn may not end with thinking
	thought, blanks := false, 0
	for i, b := range a.blocks {
		content := &a.message.Content[i]
		switch {
		case b.call != nil && !b.call.Dropped():
			use := content.AsToolUse().ToParam()
			use.ID, use.Name, use.Input = b.call.ID, b.call.ReplayName(), json.RawMessage(b.call.Replay())
			blocks = append(blocks, blockParam{OfToolUse: &use})
		case content.Type == "text" && strings.TrimSpace(content.Text) == "":
			blanks++
			continue
		case b.call != nil,
			content.Type == "",
			content.Type == compaction && content.JSON.Content.Raw() == `""`,
			!complete && content.Type != "text" && !b.stopped,
			!complete && content.Type == "thinking" && content.Signature == "",
			!complete && strings.HasSuffix(content.Type, "_tool_use") && !answered[content.ID]:
			continue
		case thought && isThinking(content):
			// The API refuses blank text, but also thinking blocks that have moved together.
			for range blanks {
				blocks = append(blocks, anthropic.NewTextBlock("..."))
			}
			fallthrough
		default:
			blocks = append(blocks, content.ToParam())
		}
		thought, blanks = isThinking(content), 0
		if !thought {
			keep = len(blocks)
		}
	}
	return blocks[:keep]
}

// outputs returns the message that answers the calls, if they have answers. The results
// must come first in it, and a failed one may hold only text, so its media follows them.
func (a *assembler) outputs(results []batch.Result) []anthropic.MessageParam {
	if len(results) == 0 || a.response.Paused() {
		return nil
	}
	var blocks, after []blockParam
	for i, answer := range provider.Answers(results, !a.fromCode) {
		call := a.response.Calls()[i]
		block := anthropic.ToolResultBlockParam{ToolUseID: call.ID}
		if call.Namespace != "" {
			block.ToolsetName = anthropic.String(call.Namespace)
		}
		if text := answer.Text; text != "" {
			if strings.TrimSpace(text) == "" {
				text = fmt.Sprintf("(only white space: %.40q)", text) // which the API refuses
			}
			block.Content = append(block.Content, anthropic.ToolResultBlockParamContentUnion{OfText: &anthropic.TextBlockParam{Text: text}})
		}
		if answer.Failed {
			block.IsError = anthropic.Bool(true)
		}
		for _, m := range answer.Media {
			if part := mediaBlock(m); answer.Failed {
				after = append(after, anthropic.NewTextBlock(call.Caption()), part)
			} else {
				block.Content = append(block.Content, anthropic.ToolResultBlockParamContentUnion{OfImage: part.OfImage, OfDocument: part.OfDocument})
			}
		}
		blocks = append(blocks, blockParam{OfToolResult: &block})
	}
	return []anthropic.MessageParam{anthropic.NewUserMessage(append(blocks, after...)...)}
}

func mediaBlock(media batch.Media) blockParam {
	data := base64.StdEncoding.EncodeToString(media.Data)
	if media.MIMEType == provider.PDF {
		return anthropic.NewDocumentBlock(anthropic.Base64PDFSourceParam{Data: data})
	}
	return anthropic.NewImageBlockBase64(media.MIMEType, data)
}
