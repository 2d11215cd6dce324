package anthropicbatch

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/toolbatch/toolbatch/batch"
	pt "github.com/toolbatch/toolbatch/internal/adaptertest/providertest"
)

const (
	thinking   = `{"type":"thinking","thinking":"","signature":""}`
	redacted   = `{"type":"redacted_thinking","data":"opaque"}`
	search     = `{"type":"server_tool_use","id":"srv","name":"web_search","input":{}}`
	searchDone = `{"type":"web_search_tool_result","tool_use_id":"srv","content":[]}`
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestConformance(t *testing.T) { pt.Run(t, api) }

func BenchmarkStream(b *testing.B) { pipeline.Benchmark(b) }

func FuzzStream(f *testing.F) {
	pt.Fuzz(f, api, start(0, thinking), delta(0, "signature", "signature", "s"), start(1, search), start(2, searchDone), because("pause_turn"))
}

func TestRecordedTurnsGoBackWhole(t *testing.T) {
	api.Recordings(t, func(t *testing.T, got, want *pt.Trial) {
		sent := strings.ReplaceAll(got.Field(t, "messages", 1), `"caller":{"type":"direct"},`, "") // the recording's client dropped it
		assert.JSONEq(t, want.Field(t, "messages", 1), sent)
		assert.JSONEq(t, want.Field(t, "messages", 2), got.Field(t, "messages", 2))
	})
}

func TestSchemasAreSentWhole(t *testing.T) {
	assert.JSONEq(t, `[{"name":"Read","description":"Reads a file.","input_schema":`+pt.Schema+`},{"name":"List","input_schema":`+pt.EmptySchema+`}]`,
		api.Trial().Whole(t, body(pt.Script{})).Field(t, "tools"))
}

func TestInterleavedBlocksRunInSourceOrder(t *testing.T) {
	tr := api.Trial().Stream(t, begin, start(0, toolUse("w", "Write", "{}")), start(1, toolUse("r", "Read", "{}")),
		input(0, `{"path"`), input(1, `{"path":"a"}`), stop(1), input(0, `:"a"}`), stop(0), because("tool_use"), done)
	require.NoError(t, tr.Err)
	args := json.RawMessage(`{"path":"a"}`)
	assert.Equal(t, []batch.Call{{ID: "w", Name: "Write", Args: args}, {ID: "r", Name: "Read", Args: args}}, tr.Added())
}

func TestCallWaitsForItsStop(t *testing.T) {
	assert.Empty(t, api.Trial().Stream(t, begin, start(0, toolUse("r", "Read", "{}")), input(0, `{"path":"a"}`)).Added())
}

func TestCallWithoutInputStartsOnceTheModelGoesOn(t *testing.T) {
	list := begin + start(0, toolUse("l", "List", "{}")) + stop(0)
	assert.Empty(t, api.Trial().Stream(t, list).Added())
	assert.Len(t, api.Trial().Stream(t, list, start(1, `{"type":"text","text":""}`)).Added(), 1)
	assert.ErrorIs(t, api.Trial().Stream(t, list, because("stop_sequence"), done).Err, ErrTruncated)
}

func TestThinkingAndServerToolsGoBackUnchanged(t *testing.T) {
	const unknown = `{"type":"novel","payload":[1]}`
	tr := api.Trial().Stream(t, begin,
		start(0, thinking), delta(0, "thinking", "thinking", "a < "), delta(0, "thinking", "thinking", "b\n"), delta(0, "signature", "signature", "sig"), stop(0),
		start(1, redacted), stop(1), start(2, search), input(2, `{"query":`), input(2, `"go"}`), stop(2), start(3, searchDone), stop(3),
		start(4, unknown), stop(4), start(5, toolUse("l", "List", "{}")), stop(5), because("tool_use"), done)
	assert.Equal(t, []string{"List {}"}, tr.Ran())
	assert.JSONEq(t, `[{"type":"thinking","thinking":"a < b\n","signature":"sig"},`+redacted+`,
		{"type":"server_tool_use","id":"srv","name":"web_search","input":{"query":"go"}},`+searchDone+","+unknown+","+toolUse("l", "List", "{}")+"]",
		tr.Field(t, "messages", 1, "content"))
}

func TestPausedTurnAsksForMore(t *testing.T) {
	tr := api.Trial().Stream(t, begin, start(0, search), stop(0), because("pause_turn"), done)
	require.NoError(t, tr.Err)
	assert.True(t, tr.More)
	assert.JSONEq(t, "["+search+"]", tr.Field(t, "messages", 1, "content"))
}

func TestUnfinishedBlocksAreLeftOut(t *testing.T) {
	text := begin + start(0, `{"type":"text","text":""}`) + delta(0, "text", "text", "So")
	for _, rest := range []string{
		"",
		stop(0) + start(1, thinking) + delta(1, "thinking", "thinking", "hm") + stop(1) + because("max_tokens") + done,
		stop(0) + start(1, search) + stop(1),
		stop(0) + start(1, redacted) + stop(1),
	} {
		assert.JSONEq(t, `[{"type":"text","text":"So"}]`, api.Trial().Stream(t, text, rest).Field(t, "messages", 1, "content"))
	}
}

func TestRefusedTurnIsDiscarded(t *testing.T) {
	for _, reason := range []string{"refusal", "schema_enforcement_failed"} {
		tr := api.Trial().Stream(t, begin, start(0, toolUse("w", "Write", `{"path":"a"}`)), stop(0), because(reason), done)
		require.ErrorIs(t, tr.Err, ErrAborted)
		assert.ErrorContains(t, tr.Err, reason)
		assert.Empty(t, tr.Calls)
		assert.False(t, tr.More)
	}
}

func TestCallsCanArriveInTheFirstEvent(t *testing.T) {
	const use = `{"type":"tool_use","id":"r","name":"Read","toolset_name":"crm","input":{"id":1},"caller":{"type":"code_execution_20250825","tool_id":"srv"}}`
	tr := api.Trial().Stream(t, pt.Frame(`{"type":"message_start","message":{"content":[%s],"stop_reason":"tool_use"}}`, use), done)
	assert.Equal(t, []string{`crm.Read {"id":1}`}, tr.Ran())
	assert.JSONEq(t, use, tr.Field(t, "messages", 1, "content", 0))
	assert.Equal(t, `"crm"`, tr.Field(t, "messages", 2, "content", 0, "toolset_name"))
}

func TestEventsOutOfPlaceEndTheResponse(t *testing.T) {
	write := begin + start(0, toolUse("w", "Write", `{"path":"a"}`)) + stop(0)
	overloaded := pt.Frame(`{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`)
	for _, frame := range []string{begin, stop(0), input(0, "x"), input(5, "x"), start(3, thinking), overloaded} {
		assert.Error(t, api.Trial().Stream(t, write, frame, because("tool_use"), done).Err, frame)
	}
}

func TestMediaOfAFailureFollowsTheResults(t *testing.T) {
	tr := (&pt.Trial{API: api, Tool: pt.Picture}).Stream(t, frames(pt.Pictures)...)
	assert.JSONEq(t, `[
		{"type":"tool_result","tool_use_id":"1","is_error":true,"content":[{"type":"text","text":"no luck"}]},
		{"type":"tool_result","tool_use_id":"2","content":[{"type":"image","source":{"type":"base64","media_type":"image/png","data":"`+pt.PNG+`"}}]},
		{"type":"text","text":"Output of tool call 1 (Fail):"},
		{"type":"document","source":{"type":"base64","media_type":"application/pdf","data":"`+pt.PDF+`"}}]`, tr.Field(t, "messages", 2, "content"))
}

func TestOutputThatTheAPIRefusesIsDescribed(t *testing.T) {
	tr := &pt.Trial{API: api, Tool: func(_ context.Context, call batch.Call) (batch.Output, error) {
		if call.ID == "1" {
			return batch.Output{Text: " \n"}, nil
		}
		return batch.Output{Media: []batch.Media{{MIMEType: "image/png", Data: make([]byte, 4<<20)}}}, nil
	}}
	tr.Stream(t, frames(pt.Pictures)...)
	assert.Equal(t, `(only white space: " \n")`, tr.Answers[0].Text)
	assert.Contains(t, tr.Answers[1].Text, "left out: 4194304 bytes")
}

func TestEndlessResponseIsRefused(t *testing.T) {
	long := strings.Repeat("x", 1<<16)
	pipeline.Endless(t, begin, start(0, toolUse("w", "Write", "{}")), input(0, long))
	pipeline.Endless(t, begin, start(0, thinking), delta(0, "thinking", "thinking", long))
}
