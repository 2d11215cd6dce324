package openaibatch

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/toolbatch/toolbatch/batch"
	pt "github.com/toolbatch/toolbatch/internal/adaptertest/providertest"
)

const a, b = `{"path":"a"}`, `{"path":"b"}`

var (
	finished = finish("tool_calls")
	custom   = delta(`"tool_calls":[{"index":0,"id":"p","type":"custom","custom":{"name":"patch","input":"{ <"}}]`)
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestChatConformance(t *testing.T) { pt.Run(t, chat) }

func BenchmarkStreamChat(b *testing.B) { chatPipeline.Benchmark(b) }

func FuzzStreamChat(f *testing.F) {
	pt.Fuzz(f, chat, custom, head(0, "", "Read", a), head(0, "x", "", ""), more(0, "}"), more(3, "{}"),
		delta(`"reasoning":"r","reasoning_details":[{"type":"reasoning.text","text":"r","index":0}]`))
}

func TestChatRecordedReasoningGoesBack(t *testing.T) {
	chat.Recordings(t, func(t *testing.T, got, want *pt.Trial) {
		// The recording's client lost some first pieces of text, so only the end must match.
		endsAlike := func(want, got string) {
			var tail, whole string
			if want != "" {
				require.NoError(t, json.Unmarshal([]byte(want), &tail))
				require.NoError(t, json.Unmarshal([]byte(got), &whole))
			}
			assert.True(t, strings.HasSuffix(whole, tail), "%q does not end in %q", whole, tail)
		}
		for _, field := range []string{"content", "reasoning_content"} {
			endsAlike(want.Field(t, "messages", 2, field), got.Field(t, "messages", 2, field))
		}
		var wanted, sent []struct{ Text, Summary, Data string }
		if details := want.Field(t, "messages", 2, "reasoning_details"); details != "" {
			require.NoError(t, json.Unmarshal([]byte(details), &wanted))
			require.NoError(t, json.Unmarshal([]byte(got.Field(t, "messages", 2, "reasoning_details")), &sent))
		}
		for _, detail := range wanted {
			assert.Contains(t, fmt.Sprint(sent), detail.Text+detail.Summary+detail.Data)
		}
	})
}

func TestChatSchemasAreSentWhole(t *testing.T) {
	assert.JSONEq(t, `[{"type":"function","function":{"name":"Read","description":"Reads a file.","parameters":`+pt.Schema+`}},
		{"type":"function","function":{"name":"List","parameters":`+pt.EmptySchema+`}}]`, chat.Trial().Whole(t, chatBody(pt.Script{})).Field(t, "tools"))
}

func TestChatTellsCallsApartOnAnyServer(t *testing.T) {
	both := []string{"Write " + a, "Read " + b}
	twice := []string{"Read " + a, "Read " + b}
	for name, c := range map[string]struct{ frames, want []string }{
		"interleaved":        {[]string{head(0, "1", "Write", ""), head(1, "2", "Read", b[:3]), more(0, a[:3]), more(1, b[3:]), more(0, a[3:])}, both},
		"one index":          {[]string{head(0, "1", "Write", a), head(0, "2", "Read", ""), more(0, b)}, both},
		"one index, no ids":  {[]string{head(0, "", "Read", a), head(0, "", "Read", ""), more(0, b)}, twice},
		"one index, one id":  {[]string{head(0, "1", "Read", a), head(0, "1", "Read", b)}, twice},
		"no index":           {[]string{delta(`"tool_calls":[{` + function("1", "Write", a) + `},{` + function("2", "Read", b) + `}]`)}, both},
		"sparse indexes":     {[]string{head(1, "1", "Write", a), head(1<<30, "2", "Read", b)}, both},
		"header each time":   {[]string{head(0, "1", "Read", ""), head(0, "1", "Read", a[:3]), head(0, "1", "Read", a[3:]), head(0, "1", "Read", "")}, twice[:1]},
		"new id each time":   {[]string{head(0, "1", "Read", ""), head(0, "2", "", a[:3]), head(0, "3", "", a[3:]), head(0, "4", "", "")}, twice[:1]},
		"name last":          {[]string{more(0, a), head(0, "1", "Read", "")}, twice[:1]},
		"name in pieces":     {[]string{head(0, "1", "Re", ""), delta(`"tool_calls":[{"index":0,"function":{"name":"ad"}}]`), more(0, a)}, twice[:1]},
		"no arguments":       {[]string{head(0, "", "List", ""), head(0, "", "Stop", " "), head(1, "", "List", "null")}, []string{"List {}", "Stop {}", "List {}"}},
		"trailing space":     {[]string{head(0, "1", "Read", a), more(0, "\n"), more(1, "")}, twice[:1]},
		"reason on each":     {[]string{head(0, "1", "Write", a), finish("stop"), head(1, "2", "Read", b)}, both},
		"malformed, as sent": {[]string{head(0, "1", "Read", `{path:1}`), head(1, "2", "Read", b)}, []string{"Read {path:1}", "Read " + b}},
	} {
		t.Run(name, func(t *testing.T) {
			tr := chat.Trial().Stream(t, append(c.frames, finished, "data: [DONE]\n\n")...)
			require.NoError(t, tr.Err)
			var got []string
			for _, call := range tr.Added() {
				got = append(got, call.Name+" "+string(call.Args))
			}
			assert.Equal(t, c.want, got)
		})
	}
}

func TestChatNextIndexDoesNotEndACall(t *testing.T) {
	for _, args := range []string{"", a[:5]} {
		assert.Empty(t, chat.Trial().Stream(t, head(0, "1", "List", args), head(1, "2", "Read", b)).Added())
	}
}

func TestChatDoubtfulEndStartsNoEffect(t *testing.T) {
	for want, rest := range map[string]string{
		"went on after their end": more(0, `,"force":true}`) + finished,
		"no name":                 more(1, b) + finished,
		"no end":                  finished + head(1, "2", "Bash", ""),
		`"length"`:                finish("length") + finish("stop"),
		`"error"`:                 finish("error"),
		"overloaded":              finished + pt.Frame(`{"error":{"message":"overloaded"}}`),
	} {
		assert.ErrorContains(t, chat.Trial().Stream(t, head(0, "1", "Write", a), rest).Err, want)
	}
	assert.ErrorContains(t, chat.Trial().Whole(t, `{"choices":[]}`).Err, "no end")
}

func TestChatMalformedArgumentsFailOnlyTheirCall(t *testing.T) {
	tr := chat.Trial().Stream(t, head(0, "1", "Write", a+"}"), head(1, "2", "Write", b), finished)
	require.NoError(t, tr.Err)
	assert.Equal(t, batch.StatusRejected, tr.Results[0].Status)
	assert.Equal(t, []string{"Write " + b}, tr.Ran())
}

func TestChatRunsOnlyTheFirstChoice(t *testing.T) {
	other := pt.Frame(`{"choices":[{"index":1,"delta":{"tool_calls":[{"index":0,%s}]},"finish_reason":"stop"}]}`, function("2", "Bash", b))
	assert.Equal(t, []string{"Read " + a}, chat.Trial().Stream(t, other, head(0, "1", "Read", a), finished).Ran())
}

func TestChatCustomToolGetsItsInputAsAnArgument(t *testing.T) {
	const call = `{"id":"p","type":"custom","custom":{"name":"patch","input":"{ <x"}}`
	for _, tr := range []*pt.Trial{
		chat.Trial().Stream(t, custom, delta(`"tool_calls":[{"index":0,"custom":{"input":"x"}}]`), finished),
		chat.Trial().Whole(t, completion("tool_calls", `"tool_calls":[`+call+`]`)),
	} {
		assert.Equal(t, []string{`patch {"input":"{ <x"}`}, tr.Ran())
		assert.JSONEq(t, call, tr.Field(t, "messages", 2, "tool_calls", 0))
	}
}

func TestChatSignaturesAndReasoningGoBack(t *testing.T) {
	const signature = `"extra_content":{"google":{"thought_signature":"s"}}`
	const details = `"reasoning_details":[{"type":"reasoning.text","index":0,"text":"ab","signature":"x"},{"type":"reasoning.encrypted","data":"1"},{"type":"reasoning.encrypted","data":"2"}]`
	message := `"reasoning_content":"ab",` + details + `,"tool_calls":[{` + function("1", "Read", a) + "," + signature + `}]`
	for _, tr := range []*pt.Trial{
		chat.Trial().Whole(t, completion("stop", message)),
		chat.Trial().Stream(t,
			delta(`"reasoning":"a","reasoning_content":"a","reasoning_details":[{"type":"reasoning.text","index":0,"text":"a","signature":""}]`),
			delta(`"reasoning_content":"b",`+strings.Replace(details, "ab", "b", 1)), delta(`"reasoning_content":null`),
			head(0, "1", "Read", a), delta(`"tool_calls":[{`+signature+`}]`), finished),
	} {
		assert.JSONEq(t, `{"role":"assistant",`+message+`}`, tr.Field(t, "messages", 2))
	}
}

func TestChatRefusalGoesBackAsContent(t *testing.T) {
	tr := chat.Trial().Stream(t, delta(`"refusal":"No."`), finish("stop"))
	require.NoError(t, tr.Err)
	assert.JSONEq(t, `{"role":"assistant","content":"No."}`, tr.Field(t, "messages", 2))
}

func TestChatMediaFollowsTheToolMessages(t *testing.T) {
	tr := (&pt.Trial{API: chat, Tool: pt.Picture}).Stream(t, chatFrames(pt.Pictures)...)
	assert.JSONEq(t, `{"role":"user","content":[
		{"type":"text","text":"Output of tool call 1 (Fail):"},{"type":"file","file":{"filename":"output.pdf","file_data":"data:application/pdf;base64,`+pt.PDF+`"}},
		{"type":"text","text":"Output of tool call 2 (Look):"},{"type":"image_url","image_url":{"url":"data:image/png;base64,`+pt.PNG+`"}}]}`, tr.Field(t, "messages", 6))
}

func TestChatEndlessResponseIsRefused(t *testing.T) {
	long := strings.Repeat("x", 1<<16)
	chatPipeline.Endless(t, head(0, "1", "Write", `{"content":"`), more(0, long))
	chatPipeline.Endless(t, delta(`"reasoning_details":[{}]`))
}
