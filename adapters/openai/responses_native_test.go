package openaibatch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	pt "github.com/toolbatch/toolbatch/internal/adaptertest/providertest"
)

func patchCall(id, operation, path, diff string) string {
	return fmt.Sprintf(`{"type":"apply_patch_call","call_id":%q,"status":"completed","operation":{"type":%q,"path":%s,"diff":%s}}`, id, operation, pt.Quote(path), pt.Quote(diff))
}

func shellCall(id string, commands ...string) string {
	return fmt.Sprintf(`{"type":"shell_call","call_id":%q,"status":"completed","action":{"commands":%s,"timeout_ms":null,"max_output_length":4096}}`, id, encode(commands))
}

func localShellCall(action string) string {
	return `{"type":"local_shell_call","id":"lsh","call_id":"l","status":"completed","action":{"type":"exec",` + action + `}}`
}

func withStatus(item, status string) string { return strings.Replace(item, "completed", status, 1) }

func offering(tools string) string {
	return pt.Frame(`{"type":"response.created","response":{"status":"in_progress","tools":[%s]}}`, tools)
}

func argument(t *testing.T, call batch.Call, name string) string {
	value, _, err := batch.StringArg(call.Args, name)
	require.NoError(t, err)
	return value
}

func TestRecordedOddResponsesRun(t *testing.T) {
	for name, want := range map[string]string{
		"programmatic": `getInventory {"sku":"sku_123"}`,
		"local-shell":  `Bash {"command":"ls -a '~'"}`,
		"apply-patch":  `apply_patch {"input":"*** Begin Patch\n*** Add File: shopping-checklist.md\n+## Shopping`,
	} {
		tr := api.Trial().Stream(t, pt.Odd(t, "openai-responses-"+name))
		require.NoError(t, tr.Err, name)
		require.Len(t, tr.Ran(), 1)
		assert.Contains(t, tr.Ran()[0], want)
		assert.Len(t, tr.Answers, 1)
	}
}

func TestCallInProgressRunsIfTheResponseCompletes(t *testing.T) {
	for _, call := range []string{writeCall, functionCall("l", "Stop", "", "completed"), patchCall("p", "delete_file", "a", ""), strings.Replace(customCall, "{", `{"status":"completed",`, 1)} {
		call = withStatus(call, "in_progress")
		_, whole := final(pt.Complete, call)
		assert.Len(t, api.Trial().Whole(t, whole).Ran(), 1)
		assert.Len(t, api.Trial().Stream(t, done(0, call), end(pt.Complete, call)).Ran(), 1)
		eager := &pt.Trial{API: api, Options: batch.Options{EagerEffects: true}}
		assert.Equal(t, strings.Contains(call, "Write"), len(eager.Stream(t, done(0, call), end(pt.TokenLimit)).Added()) == 1, call)
	}
	assert.ErrorIs(t, api.Trial().Stream(t, done(0, functionCall("w", "Write", a[:4], "in_progress")), completed).Err, ErrTruncated)
}

func TestNativeCallsKeepTheirPlace(t *testing.T) {
	shell, patch := shellCall("s", "one", "two"), patchCall("p", "update_file", "a", "@@\n-x\n+y\n")
	tr := api.Trial().Stream(t, added(0, shellCall("s")), added(1, patchCall("p", "update_file", "a", "")), added(2, readCall),
		done(2, readCall), done(1, patch), done(0, shell), done(3, shell), end(pt.Complete, shell, patch, readCall, shell))
	require.NoError(t, tr.Err)
	calls := tr.Added()
	require.Len(t, calls, 4)
	assert.Equal(t, []string{"one", "two", "*** Begin Patch\n*** Update File: a\n@@\n-x\n+y\n*** End Patch", "b"},
		[]string{argument(t, calls[0], "command"), argument(t, calls[1], "command"), argument(t, calls[2], "input"), argument(t, calls[3], "path")})
	assert.JSONEq(t, shell, tr.Field(t, "input", 1))
	assert.JSONEq(t, patch, tr.Field(t, "input", 2))
	assert.JSONEq(t, `{"type":"apply_patch_call_output","call_id":"p","status":"completed","output":"apply_patch"}`, tr.Field(t, "input", 5))
}

func TestPatchNamesOnlyItsOwnFile(t *testing.T) {
	for _, patch := range []string{
		patchCall("p", "create_file", "a\n*** Delete File: b", "+x"),
		patchCall("p", "create_file", "a", "+x\n*** Delete File: b"),
		patchCall("p", "create_file", "", "+x"),
		patchCall("p", "novel", "a", ""),
	} {
		tr := api.Trial().Stream(t, done(0, patch), done(1, readCall), completed)
		require.NoError(t, tr.Err)
		assert.Equal(t, []string{"Read " + b}, tr.Ran())
		assert.Equal(t, batch.StatusRejected, tr.Results[0].Status)
		assert.Equal(t, `"failed"`, tr.Field(t, "input", 3, "status"))
		assert.Equal(t, "Read", tr.Answers[1].Text)
	}
}

func TestCutNativeCallNeitherRunsNorGoesBack(t *testing.T) {
	patch := patchCall("p", "create_file", "a", "+x")
	for _, frame := range []string{added(0, patch), done(0, withStatus(patch, "incomplete")), done(0, withStatus(shellCall("s", "rm -r a", "rm -r"), "incomplete"))} {
		for _, ending := range []pt.Ending{pt.TokenLimit, pt.Complete} {
			tr := api.Trial().Stream(t, frame, end(ending))
			assert.ErrorIs(t, tr.Err, ErrTruncated)
			assert.Empty(t, tr.Calls)
		}
	}
}

type exitError int

func (e exitError) Error() string { return "failed" }
func (e exitError) ExitCode() int { return int(e) }

func TestEachCommandHasItsOutcome(t *testing.T) {
	tr := api.Trial()
	tr.Options.Before = func(_ context.Context, call *batch.Call) error {
		if call.ID == "s_5" {
			return errors.New("denied")
		}
		return nil
	}
	tr.Tool = func(_ context.Context, call batch.Call) (batch.Output, error) {
		switch call.ID {
		case "s_2":
			return batch.Output{}, exitError(3)
		case "s_3":
			return batch.Output{}, context.DeadlineExceeded
		case "s_4":
			return batch.Output{Text: "redacted", Value: json.RawMessage(`{"exit_code":0,"stdout":"secret"}`)}, nil
		}
		return batch.Output{Text: "ok"}, nil
	}
	tr.Stream(t, done(0, shellCall("s", "a", "b", "c", "d", "e")), completed)
	assert.JSONEq(t, `{"type":"shell_call_output","call_id":"s","max_output_length":4096,"output":[
		{"stdout":"ok","stderr":"","outcome":{"type":"exit","exit_code":0}},
		{"stdout":"failed","stderr":"","outcome":{"type":"exit","exit_code":3}},
		{"stdout":"context deadline exceeded","stderr":"","outcome":{"type":"timeout"}},
		{"stdout":"redacted","stderr":"","outcome":{"type":"exit","exit_code":0}},
		{"stdout":"","stderr":"denied","outcome":{"type":"exit","exit_code":1}}]}`, tr.Field(t, "input", 2))
}

func TestLocalShellWordsStayWords(t *testing.T) {
	tr := api.Trial().Stream(t, done(0, localShellCall(`"command":["echo","it's $(x)",""],"env":{"A":"b c"},"working_directory":"-d","timeout_ms":5`)), completed)
	assert.Equal(t, `cd -- -d && env -- 'A=b c' echo 'it'\''s $(x)' ''`, argument(t, tr.Added()[0], "command"))
	assert.JSONEq(t, `{"type":"local_shell_call_output","call_id":"l","output":"Bash"}`, tr.Field(t, "input", 2))
	assert.Empty(t, api.Trial().Stream(t, done(0, localShellCall(`"command":["id"],"user":"root"`)), completed).Ran())
}

func TestWhatTheServerRanOnlyGoesBack(t *testing.T) {
	const search = `{"type":"custom_tool_call","call_id":"server","name":"x_keyword_search","input":"{}","status":"completed"}`
	contained := strings.Replace(shellCall("server", "ls"), "{", `{"environment":{"type":"container_reference","container_id":"c"},`, 1)
	for _, c := range [][2]string{
		{`{"type":"x_search"},{"type":"custom","name":"patch"}`, search},
		{`{"type":"function","name":"view"}`, strings.Replace(search, "x_keyword_search", "view", 1)},
		{``, search},
		{``, contained},
		{`{"type":"shell","environment":{"type":"container_auto"}}`, shellCall("server", "ls")},
	} {
		tr := api.Trial().Stream(t, offering(c[0]), added(0, strings.Replace(c[1], "x_keyword_search", "", 1)), done(0, c[1]), end(pt.Complete, c[1]))
		require.NoError(t, tr.Err)
		assert.Empty(t, tr.Results, c)
		assert.False(t, tr.More)
		assert.JSONEq(t, c[1], tr.Field(t, "input", 1))
	}
	for _, tools := range []string{`{"type":"custom","name":"patch"}`, `{"type":"tool_search"}`, ``} {
		assert.Len(t, api.Trial().Stream(t, offering(tools), done(0, search), done(1, customCall), completed).Ran(), 1)
	}
}

func TestEveryKindOfCallResumes(t *testing.T) {
	frames := []string{offering(`{"type":"custom","name":"patch"}`)}
	for i, item := range []string{
		reasoning,
		`{"type":"custom_tool_call","call_id":"server","name":"x_keyword_search","input":"{}"}`,
		`{"type":"function_call","call_id":"f","namespace":"crm","name":"Read","arguments":"{}","caller":{"type":"program","caller_id":"prog"}}`,
		shellCall("s", "a", "b"), patchCall("bad", "novel", "a", ""), patchCall("d", "delete_file", "a", ""), localShellCall(`"command":["ls"]`), customCall,
	} {
		frames = append(frames, done(i, item))
	}
	api.Pauses(t, append(frames, completed), "Bash", "patch")
}
