package geminibatch

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/toolbatch/toolbatch/batch"
	pt "github.com/toolbatch/toolbatch/internal/adaptertest/providertest"
)

const list = `{"functionCall":{"name":"List"}}`

func TestMain(m *testing.M) { goleak.VerifyTestMain(m, goleak.IgnoreCurrent()) }

func TestConformance(t *testing.T) { pt.Run(t, api) }

func BenchmarkStream(b *testing.B) { pipeline.Benchmark(b) }

func FuzzStream(f *testing.F) {
	pt.Fuzz(f, api, partial(piece("$.a[0]['b']", "x", true)), partial(`{"jsonPath":"$.a","numberValue":1}`), chunk(`{"text":"t","thoughtSignature":"c2ln"}`))
}

func FuzzPathFindsAnyKey(f *testing.F) {
	f.Add("a.b['c']\"\\\n", `$.a[0]["b"]`)
	f.Fuzz(func(t *testing.T, key, path string) {
		key = strings.ToValidUTF8(key, "?")
		steps, err := parsePath("$[" + pt.Quote(key) + "][3]")
		require.NoError(t, err)
		require.Equal(t, []step{{key: key, index: -1}, {index: 3}}, steps)
		steps, err = parsePath(path)
		require.Equal(t, err == nil, len(steps) > 0)
	})
}

func TestRecordedSignaturesStayOnTheirParts(t *testing.T) {
	api.Recordings(t, func(t *testing.T, got, want *pt.Trial) {
		require.NotEmpty(t, want.Field(t, "contents", 1, "parts", 0, "thoughtSignature"))
		for i := range 2 {
			assert.Equal(t, want.Field(t, "contents", 1, "parts", i, "thoughtSignature"), got.Field(t, "contents", 1, "parts", i, "thoughtSignature"))
		}
	})
}

func TestSchemasAreSentWhole(t *testing.T) {
	assert.JSONEq(t, `[{"functionDeclarations":[{"name":"Read","description":"Reads a file.","parametersJsonSchema":`+pt.Schema+`},
		{"name":"List","parametersJsonSchema":`+pt.EmptySchema+`}]}]`, api.Trial().Whole(t, body(pt.Script{})).Field(t, "tools"))
	none, err := Tools(nil)
	require.NoError(t, err)
	assert.Nil(t, none)
}

func TestTextsJoinButSignedPartsDoNot(t *testing.T) {
	const code = `{"executableCode":{"code":"1+1","language":"PYTHON"}}`
	tr := api.Trial().Stream(t, chunk(`{"text":"th","thought":true}`), chunk(`{"text":"ink","thought":true}`, `{"text":"a"}`), chunk(`{"text":"b"}`),
		chunk(`{"text":"c","thoughtSignature":"MQ=="}`), chunk(`{"text":"d"}`, code),
		chunk(`{"functionCall":{"name":"Write","willContinue":true},"thoughtSignature":"Mg=="}`), partial(piece("$.path", "p", false)), endCall,
		last("STOP", `{"text":"","thoughtSignature":"Mw=="}`))
	assert.JSONEq(t, `[{"text":"think","thought":true},{"text":"ab"},{"text":"c","thoughtSignature":"MQ=="},{"text":"d"},`+code+`,
		{"functionCall":{"name":"Write","args":{"path":"p"}},"thoughtSignature":"Mg=="},{"text":"","thoughtSignature":"Mw=="}]`, tr.Field(t, "contents", 1, "parts"))
}

func TestArgumentsAssembleFromPaths(t *testing.T) {
	tr := api.Trial().Stream(t, beginCall,
		partial(piece("$.path", "a<", true), piece("$.edits[0].old", "x", false)), partial(piece("$.path", "b", false)),
		partial(`{"jsonPath":"$.edits[1].line","numberValue":12}`, `{"jsonPath":"$.all","boolValue":false}`, `{"jsonPath":"$.none","nullValue":"NULL_VALUE"}`),
		partial(piece(`$['it\'s "a.b"'][0]`, "", false)), endCall, done)
	require.NoError(t, tr.Err)
	assert.Equal(t, []string{`Write {"all":false,"edits":[{"old":"x"},{"line":12}],"it's \"a.b\"":[""],"none":null,"path":"a<b"}`}, tr.Ran())
}

func TestPathsThatMakeNoSenseEndTheResponse(t *testing.T) {
	for _, path := range []string{"", "$", "a", "$.", "$..a", "$[0]", "$.a[1]", "$.a[2147483647]", "$.a[-1]", "$.a[*]", "$['a'", "$.path.x", "$.o", "$.o[0]", "$" + strings.Repeat(".a", maxDepth+1)} {
		tr := api.Trial().Stream(t, beginCall, partial(piece("$.path", "p", false), piece("$.o.k", "v", false), piece(path, "x", false)), endCall, done)
		assert.ErrorContains(t, tr.Err, "path", path)
	}
}

func TestCallThatNeverEndsDoesNotRun(t *testing.T) {
	open := beginCall + partial(piece("$.path", "p", false))
	assert.ErrorIs(t, api.Trial().Stream(t, open, done).Err, ErrTruncated)
	assert.ErrorContains(t, api.Trial().Stream(t, open, chunk(list), done).Err, "began before")
}

func TestCallBesideABadFinishReasonDoesNotStart(t *testing.T) {
	assert.Len(t, api.Trial().Stream(t, chunk(list)).Added(), 1)
	for _, reason := range []string{"MAX_TOKENS", "MALFORMED_FUNCTION_CALL"} {
		tr := api.Trial().Stream(t, last(reason, list), done)
		assert.ErrorContains(t, tr.Err, reason)
		assert.Empty(t, tr.Added())
	}
}

func TestOnlyTheFirstCandidateRuns(t *testing.T) {
	other := pt.Frame(`{"candidates":[{"index":1,"content":{"parts":[{"functionCall":{"name":"Bash"}}]},"finishReason":"STOP"}]}`)
	assert.Equal(t, []string{"List {}"}, api.Trial().Stream(t, other, chunk(list), done).Ran())
	assert.Error(t, api.Trial().Stream(t, chunk(list), other).Err)
}

func TestBlockedPromptIsAnError(t *testing.T) {
	tr := api.Trial().Whole(t, `{"promptFeedback":{"blockReason":"PROHIBITED_CONTENT"}}`)
	assert.ErrorIs(t, tr.Err, ErrAborted)
	assert.ErrorContains(t, tr.Err, "PROHIBITED_CONTENT")
}

func TestMediaGoesWhereTheModelTakesIt(t *testing.T) {
	pdf, png := `{"inlineData":{"mimeType":"application/pdf","data":"`+pt.PDF+`"}}`, `{"inlineData":{"mimeType":"image/png","data":"`+pt.PNG+`"}}`
	run := func(model string) *pt.Trial {
		return (&pt.Trial{API: api, Tool: pt.Picture}).Stream(t, append(frames(pt.Pictures), pt.Frame(`{"modelVersion":%q}`, model))...)
	}
	assert.JSONEq(t, `[{"functionResponse":{"id":"1","name":"Fail","response":{"error":"no luck"},"parts":[`+pdf+`]}},
		{"functionResponse":{"id":"2","name":"Look","response":{"output":""},"parts":[`+png+`]}}]`, run("gemini-3-pro").Field(t, "contents", 2, "parts"))
	old := run("gemini-2.5-flash")
	assert.NotContains(t, old.Field(t, "contents", 2), "inlineData")
	assert.JSONEq(t, `[{"text":"Output of tool call 1 (Fail):"},`+pdf+`,{"text":"Output of tool call 2 (Look):"},`+png+`]`, old.Field(t, "contents", 3, "parts"))
}

func TestRunLeavesTheResponseAlone(t *testing.T) {
	var whole response
	require.NoError(t, json.Unmarshal([]byte(body(pt.Script{Calls: []pt.Call{{ID: "x", Name: "List"}, {ID: "x", Name: "Look"}}})), &whole))
	exec, err := batch.New(pt.Picture, nil)
	require.NoError(t, err)
	turn, err := Run(exec.Begin(t.Context()), &whole)
	require.NoError(t, err)
	assert.Equal(t, "x", whole.FunctionCalls()[1].ID)
	assert.NotEqual(t, "x", turn.Messages[0].Parts[1].FunctionCall.ID)
	assert.Equal(t, turn.Messages[1:], turn.Outputs)
}

func TestEndlessResponseIsRefused(t *testing.T) {
	long := strings.Repeat("x", 1<<16)
	pipeline.Endless(t, beginCall, partial(piece("$.content", long, true)))
	pipeline.Endless(t, chunk(`{"text":"`+long+`"}`))
}
