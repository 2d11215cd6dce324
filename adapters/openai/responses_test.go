package openaibatch

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pt "github.com/toolbatch/toolbatch/internal/adaptertest/providertest"
)

const (
	reasoning  = `{"type":"reasoning","id":"rs","summary":[],"encrypted_content":"opaque"}`
	customCall = `{"type":"custom_tool_call","id":"ct","call_id":"p","name":"patch","input":"*** {"}`
)

var (
	writeCall = functionCall("w", "Write", a, "completed")
	readCall  = functionCall("r", "Read", b, "completed")
	completed = end(pt.Complete)
)

func TestConformance(t *testing.T) { pt.Run(t, api) }

func BenchmarkStream(b *testing.B) { pipeline.Benchmark(b) }

func FuzzStream(f *testing.F) {
	pt.Fuzz(f, api, done(0, reasoning), done(1, customCall), done(2, patchCall("a", "delete_file", "a", "")), done(3, shellCall("s", "a", "b")), completed)
}

func TestSchemasAreSentWholeAndNotStrict(t *testing.T) {
	assert.JSONEq(t, `[{"type":"function","name":"Read","description":"Reads a file.","strict":false,"parameters":`+pt.Schema+`},
		{"type":"function","name":"List","strict":false,"parameters":`+pt.EmptySchema+`}]`, api.Trial().Whole(t, body(pt.Script{})).Field(t, "tools"))
}

func TestEachCallRunsOnceInSourceOrder(t *testing.T) {
	openWrite, openRead := functionCall("w", "Write", "", "in_progress"), functionCall("r", "Read", "", "in_progress")
	for name, stream := range map[string]string{
		"done out of order": added(0, openWrite) + added(1, openRead) + done(1, readCall) + done(0, writeCall) + completed,
		"one index":         added(0, openWrite) + added(0, openRead) + done(0, writeCall) + done(0, readCall) + completed,
		"only done":         done(0, writeCall) + done(1, readCall) + end(pt.Complete, reasoning, writeCall, readCall),
		"done twice":        done(0, writeCall) + done(0, writeCall) + done(1, readCall) + completed,
		"never done":        added(0, openWrite) + end(pt.Complete, writeCall, readCall),
		"only the end":      end(pt.Complete, writeCall, readCall),
	} {
		tr := api.Trial().Stream(t, stream)
		require.NoError(t, tr.Err, name)
		assert.Equal(t, []pt.Answer{{ID: "w", Text: "Write"}, {ID: "r", Text: "Read"}}, tr.Answers, name)
		assert.Equal(t, []string{"Read " + b, "Write " + a}, tr.Ran(), name)
	}
}

func TestIncompleteItemDoesNotRunWhateverItsArguments(t *testing.T) {
	tr := api.Trial().Stream(t, done(0, functionCall("r", "Read", a, "incomplete")), completed)
	assert.ErrorIs(t, tr.Err, ErrTruncated)
	assert.Empty(t, tr.Added())
}

func TestOtherItemsGoBackUnchanged(t *testing.T) {
	const search = `{"type":"web_search_call","id":"ws","status":"completed","novel":1}`
	tr := api.Trial().Stream(t, done(0, reasoning), done(1, strings.Replace(search, "{", `{"created_by":"x",`, 1)), done(2, readCall), completed)
	assert.JSONEq(t, `[{"role":"user","content":"go"},`+reasoning+","+search+`,
		{"type":"function_call","id":"fc_r","call_id":"r","name":"Read","arguments":`+pt.Quote(b)+`},
		{"type":"function_call_output","call_id":"r","output":"Read"}]`, tr.Field(t, "input"))
}

func TestReasoningThatNothingFollowsIsLeftOut(t *testing.T) {
	tr := api.Trial().Stream(t, done(0, reasoning), added(1, message("")), end(pt.TokenLimit))
	assert.JSONEq(t, `[{"role":"user","content":"go"}]`, tr.Field(t, "input"))
}

func TestCustomToolGetsItsInputAsAnArgument(t *testing.T) {
	tr := api.Trial().Stream(t, done(0, customCall), completed)
	assert.Equal(t, []string{`patch {"input":"*** {"}`}, tr.Ran())
	assert.JSONEq(t, customCall, tr.Field(t, "input", 1))
	assert.JSONEq(t, `{"type":"custom_tool_call_output","call_id":"p","output":"patch"}`, tr.Field(t, "input", 2))
	assert.Empty(t, api.Trial().Stream(t, done(0, customCall), end(pt.TokenLimit)).Added())
}

func TestNamespaceAndCallerAreKept(t *testing.T) {
	const caller = `{"type":"program","caller_id":"prog"}`
	const call = `{"type":"function_call","call_id":"r","namespace":"crm","name":"Read","arguments":"{}","caller":` + caller + `}`
	tr := api.Trial().Stream(t, done(0, call), completed)
	assert.Equal(t, []string{"crm.Read {}"}, tr.Ran())
	assert.JSONEq(t, call, tr.Field(t, "input", 1))
	assert.JSONEq(t, caller, tr.Field(t, "input", 2, "caller"))
}

func TestFailureSaysWhy(t *testing.T) {
	for _, frame := range []string{
		pt.Frame(`{"type":"response.failed","response":{"status":"failed","error":{"code":"server_error","message":"on fire"}}}`),
		pt.Frame(`{"type":"error","code":"server_error","message":"on fire"}`),
	} {
		tr := api.Trial().Stream(t, done(0, writeCall), frame, completed)
		assert.ErrorIs(t, tr.Err, ErrAborted)
		assert.ErrorContains(t, tr.Err, "on fire")
	}
	assert.ErrorContains(t, api.Trial().Whole(t, `{"status":"in_progress","output":[`+writeCall+`]}`).Err, "no end")
}

func TestMediaGoesInsideTheOutput(t *testing.T) {
	tr := (&pt.Trial{API: api, Tool: pt.Picture}).Stream(t, done(0, functionCall("1", "Fail", "", "completed")), done(1, customCall), completed)
	assert.JSONEq(t, `[{"type":"input_text","text":"Error: no luck"},{"type":"input_file","filename":"output.pdf","file_data":"data:application/pdf;base64,`+pt.PDF+`"}]`,
		tr.Field(t, "input", 3, "output"))
	assert.JSONEq(t, `[{"type":"input_image","detail":"auto","image_url":"data:image/png;base64,`+pt.PNG+`"}]`, tr.Field(t, "input", 4, "output"))
}

func TestEndlessResponseIsRefused(t *testing.T) {
	pipeline.Endless(t, added(0, message("")))
}

func TestFinalOutputThatBeliesTheStreamRunsNoCallTwice(t *testing.T) {
	tr := api.Trial().Stream(t, done(1, writeCall), end(pt.Complete, readCall, writeCall))
	assert.ErrorContains(t, tr.Err, "skipped a call")
	assert.Empty(t, tr.Ran())
}
