package anthropicbatch

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/provider"
)

// maxImageBytes is the API's limit on one image, in base64.
const maxImageBytes = 5 << 20

func (a *assembler) turn(results []batch.Result, err error) Turn {
	turn := Turn{Response: a.message, Results: results}
	content := a.replay(err == nil)
	if len(content) == 0 || errors.Is(err, ErrAborted) {
		return turn
	}
	turn.Messages = []anthropic.MessageParam{anthropic.NewAssistantMessage(content...)}
	if len(results) > 0 {
		turn.Messages = append(turn.Messages, outputs(a.response.Calls(), results))
		turn.Outputs = turn.Messages[1:]
	}
	turn.More = len(results) > 0 || a.message.StopReason == anthropic.StopReasonPauseTurn
	return turn
}

// replay returns the assistant's turn, less the blocks that the API would refuse.
func (a *assembler) replay(complete bool) []anthropic.ContentBlockParamUnion {
	answered := map[string]bool{}
	for i, b := range a.blocks {
		answered[a.message.Content[i].ToolUseID] = b.stopped
	}
	var blocks []anthropic.ContentBlockParamUnion
	keep := 0 // a turn may not end with thinking
	for i, b := range a.blocks {
		content := &a.message.Content[i]
		switch {
		case b.call != nil:
			use := content.AsToolUse().ToParam()
			use.ID, use.Name, use.Input = b.call.ID, b.call.Name, json.RawMessage(b.call.Replay())
			blocks = append(blocks, anthropic.ContentBlockParamUnion{OfToolUse: &use})
		case content.Type == "text" && strings.TrimSpace(content.Text) == "",
			content.Type == "",
			!complete && content.Type != "text" && !b.stopped,
			!complete && content.Type == "thinking" && content.Signature == "",
			!complete && content.Type == "server_tool_use" && !answered[content.ID]:
			continue
		default:
			blocks = append(blocks, content.ToParam())
		}
		if content.Type != "thinking" && content.Type != "redacted_thinking" {
			keep = len(blocks)
		}
	}
	return blocks[:keep]
}

// outputs returns the message that answers the calls. The results must come
// first in it, and a failed one may hold only text, so its media follows them.
func outputs(calls []*provider.Call, results []batch.Result) anthropic.MessageParam {
	var blocks, after []anthropic.ContentBlockParamUnion
	for i, call := range calls {
		text, media := provider.Content(results[i], accepts)
		block := anthropic.ToolResultBlockParam{ToolUseID: call.ID}
		if call.Namespace != "" {
			block.ToolsetName = anthropic.String(call.Namespace)
		}
		if text != "" {
			if strings.TrimSpace(text) == "" {
				text = fmt.Sprintf("(only white space: %q)", text) // which the API refuses
			}
			block.Content = append(block.Content, anthropic.ToolResultBlockParamContentUnion{OfText: &anthropic.TextBlockParam{Text: text}})
		}
		failed := results[i].Err != nil
		if failed {
			block.IsError = anthropic.Bool(true)
		}
		for _, m := range media {
			if part := mediaBlock(m); failed {
				after = append(after, anthropic.NewTextBlock(provider.Caption(call)), part)
			} else {
				block.Content = append(block.Content, anthropic.ToolResultBlockParamContentUnion{OfImage: part.OfImage, OfDocument: part.OfDocument})
			}
		}
		blocks = append(blocks, anthropic.ContentBlockParamUnion{OfToolResult: &block})
	}
	return anthropic.NewUserMessage(append(blocks, after...)...)
}

func accepts(media batch.Media) bool {
	return media.MIMEType == provider.PDF ||
		provider.Viewable(media) && base64.StdEncoding.EncodedLen(len(media.Data)) <= maxImageBytes
}

func mediaBlock(media batch.Media) anthropic.ContentBlockParamUnion {
	if media.MIMEType == provider.PDF {
		return anthropic.NewDocumentBlock(anthropic.Base64PDFSourceParam{Data: provider.Base64(media)})
	}
	return anthropic.NewImageBlockBase64(media.MIMEType, provider.Base64(media))
}
