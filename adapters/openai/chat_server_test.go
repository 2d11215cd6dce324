package openaibatch

import (
	"context"
	"encoding/json"
	"io"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	pt "github.com/toolbatch/toolbatch/internal/adaptertest/providertest"
)

func (s ChatServer) trial() *pt.Trial {
	api := chat
	api.Stream = func(ctx context.Context, e pt.Endpoint, b *batch.Batch, _ func() error) pt.Outcome {
		return chatOutcome(s.Stream(b, completions(e).NewStreaming(ctx, chatRequest()), nil))
	}
	return api.Trial()
}

func TestChatCallSentTwiceRunsOnce(t *testing.T) {
	const args = `{"path":"a","n":1}`
	once := head(0, "1", "Bash", args)
	for name, stream := range map[string]string{
		"same index":       once + once + finished,
		"next index":       once + head(1, "1", "Bash", args) + finished,
		"pieces, then all": head(0, "1", "Bash", "") + more(0, args[:4]) + more(0, args[4:]) + once + finished,
		"all, then pieces": once + head(0, "1", "Bash", "") + more(0, args[:4]) + more(0, args[4:]) + finished,
		"encoded anew":     once + head(1, "1", "Bash", `{"n": 1, "path": "\u0061"}`) + finished,
		"after the reason": once + finished + once,
	} {
		tr := chat.Trial().Stream(t, stream)
		require.NoError(t, tr.Err, name)
		assert.Equal(t, []string{"Bash " + args}, tr.Ran(), name)
		assert.Equal(t, []pt.Answer{{ID: "1", Text: "Bash"}}, tr.Answers, name)
	}
	assert.Equal(t, []string{`patch {"input":"{ <"}`}, chat.Trial().Stream(t, custom, custom, finished).Ran())
	assert.Len(t, chat.Trial().Stream(t, head(0, "1", "Bash", `{"n":9007199254740992}`), head(0, "1", "Bash", `{"n":9007199254740993}`), finished).Ran(), 2)
}

func TestChatArgumentsInAnyEncodingRun(t *testing.T) {
	twice := pt.Quote(a)
	object := `"tool_calls":[{"index":0,"id":"1","type":"function","function":{"name":"Write","arguments":` + a + `}}]`
	for _, tr := range []*pt.Trial{
		chat.Trial().Stream(t, head(0, "1", "Write", " "), more(0, twice[:3]), more(0, twice[3:]), finished),
		chat.Trial().Whole(t, completion("stop", `"tool_calls":[{`+function("1", "Write", twice)+`}]`)),
		chat.Trial().Stream(t, delta(object), finished),
		chat.Trial().Whole(t, completion("stop", object)),
	} {
		assert.Equal(t, []string{"Write " + a}, tr.Ran())
		assert.Equal(t, a, string(tr.Calls[0].Args))
	}
	assert.Len(t, chat.Trial().Stream(t, head(0, "1", "Read", twice)).Added(), 1, "a read starts at the closing quote")
	for _, args := range []string{twice[:len(twice)-1], pt.Quote(a[:5]), `"text"`} {
		assert.Empty(t, chat.Trial().Stream(t, head(0, "1", "Write", args), finished).Ran())
	}
}

func TestChatContentInPartsIsRead(t *testing.T) {
	thought := func(text string) string {
		return `{"type":"thinking","thinking":[{"type":"text","text":"` + text + `"}]}`
	}
	whole := "[" + thought("hm, so") + `,{"type":"text","text":"[1] it is"}]`
	for _, tr := range []*pt.Trial{
		chat.Trial().Whole(t, completion("stop", `"content":`+whole)),
		chat.Trial().Stream(t, delta(`"content":[`+thought("hm")+`]`), delta(`"content":[`+thought(", so")+`,{"type":"reference","reference_ids":[1]}]`),
			delta(`"content":"[1]"`), delta(`"content":[]`), delta(`"content":[{"type":"text","text":" it is"}]`), finish("stop")),
	} {
		assert.Equal(t, "[1] it is", tr.Turn.(ChatTurn).Response.Choices[0].Message.Content)
		assert.JSONEq(t, whole, tr.Field(t, "messages", 2, "content"))
	}
	assert.Equal(t, `"a"`, chat.Trial().Stream(t, delta(`"content":[{"type":"text","text":"a"}]`), finish("stop")).Field(t, "messages", 2, "content"))
}

func TestChatRecordedMistralReasoning(t *testing.T) {
	tr := chat.Trial().Stream(t, pt.Odd(t, "mistral-chat-reasoning"))
	require.NoError(t, tr.Err)
	assert.Equal(t, "2 + 2 = 4", tr.Turn.(ChatTurn).Response.Choices[0].Message.Content)
}

func TestChatServerMayOmitTheFinishReason(t *testing.T) {
	server, write := ChatServer{OmitsFinishReason: true}, head(0, "1", "Write", a)
	assert.ErrorIs(t, chat.Trial().Stream(t, write, "data: [DONE]\n\n").Err, io.ErrUnexpectedEOF)
	assert.Equal(t, []string{"List {}", "Write " + a}, server.trial().Stream(t, write, head(1, "2", "List", "")).Ran())
	assert.ErrorIs(t, server.trial().Stream(t, write, head(1, "2", "Write", b[:4])).Err, ErrTruncated)
	assert.ErrorIs(t, server.trial().Stream(t, write, finish("length")).Err, ErrTruncated)
	assert.ErrorIs(t, server.trial().Stream(t).Err, io.ErrUnexpectedEOF)

	var whole openai.ChatCompletion
	require.NoError(t, json.Unmarshal([]byte(completion("", `"content":"hi"`)), &whole))
	exec, err := batch.New(pt.Picture, nil)
	require.NoError(t, err)
	_, err = server.Run(exec.Begin(t.Context()), &whole)
	assert.NoError(t, err)
}

func TestChatServerMayTakeOnlyText(t *testing.T) {
	tr := ChatServer{TextOnly: true}.trial()
	tr.Tool = pt.Picture
	tr.Stream(t, chatFrames(pt.Pictures)...)
	assert.Len(t, tr.Turn.(ChatTurn).Outputs, 2)
	assert.Contains(t, tr.Answers[1].Text, "only text can be sent")
}

func TestToolsRefuseWhatWouldFailEveryRequest(t *testing.T) {
	_, err := ChatTools([]batch.Definition{{Name: "fs.read"}})
	assert.ErrorContains(t, err, `such as "fs_read"`)
	_, err = Tools([]batch.Definition{{Name: "a"}, {Name: "a"}})
	assert.ErrorContains(t, err, "twice")
}
