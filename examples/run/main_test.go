package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

func command(t *testing.T, stdin string, args ...string) (status int, stdout, stderr string) {
	var out, errOut strings.Builder
	status = run(t.Context(), args, strings.NewReader(stdin), &out, &errOut)
	return status, out.String(), errOut.String()
}

func TestSampleRunsFromAnyFolderAndLeavesOnlyItsPicture(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv("TMPDIR", dir)
	synctest.Test(t, func(t *testing.T) {
		status, out, errOut := command(t, "", "-timeline", "out.svg")
		require.Zero(t, status, errOut)
		assert.Regexp(t, `(?s)PLAN \(paths\).*WHAT OVERLAPPED.*RESULTS.*#6 Read.*timeout = 30.*retries = 3`, out)
		assert.Contains(t, out, "690ms one by one, 300ms with toolbatch")
		assert.NotContains(t, out, dir)

		_, out, _ = command(t, "", "-policy", "segments")
		assert.Contains(t, out, "690ms one by one, 420ms with toolbatch")
	})
	left, err := filepath.Glob("*")
	require.NoError(t, err)
	assert.Equal(t, []string{"out.svg"}, left)
	svg, err := os.ReadFile("out.svg")
	require.NoError(t, err)
	assert.Regexp(t, `(?s)^<svg.*One by one.*paths policy`, string(svg))
}

const writeThenRead = `[
{"id":"w","name":"Write","args":{"file_path":"a","content":"café\n"}},
{"id":"r","name":"Read","args":{"file_path":"a"}}
]`

func TestCallsRunHoweverTheFileWasSaved(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(writeThenRead)
	require.NoError(t, err)
	for _, saved := range []string{writeThenRead, "\ufeff" + writeThenRead, strings.ReplaceAll(writeThenRead, "\n", "\r\n"), utf16} {
		root, file := t.TempDir(), filepath.Join(t.TempDir(), "calls.json")
		require.NoError(t, os.WriteFile(file, []byte(saved), 0o600))
		status, out, errOut := command(t, "", "-root", root, file)
		require.Zero(t, status, errOut)
		assert.Regexp(t, `(?s)#1 "Read": read "a"; waits for #0 \(segment\).*#1 Read \(id "r"\): succeeded\n.*café`, out)
		written, err := os.ReadFile(filepath.Join(root, "a"))
		require.NoError(t, err)
		assert.Equal(t, "café\n", string(written))
	}
}

func TestBadInputIsNamedAndRunsNothing(t *testing.T) {
	root := t.TempDir()
	refused := func(want, stdin string, args ...string) {
		status, out, errOut := command(t, stdin, args...)
		assert.Equal(t, 2, status, want)
		assert.Contains(t, errOut, want)
		assert.Empty(t, out)
		assert.NoFileExists(t, filepath.Join(root, "a"))
	}
	for _, c := range []struct{ old, new, want string }{
		{writeThenRead, " ", "standard input: empty"},
		{writeThenRead, "null", "not a list"},
		{writeThenRead, `{"name":"Read"}`, "not a list"},
		{"\n]", "\n][]", "line 4: not valid JSON"},
		{"\n]", ",\n]", "line 4: not valid JSON"},
		{"\n]", ",null]", "call #2: not an object"},
		{"é", "\xe9", "not UTF-8"},
		{`"Read","args"`, `"Read","arguments"`, `call #1: unknown field "arguments"`},
		{`"name":"Read"`, `"name":"Read","NAME":"Write"`, `"name" is given twice`},
		{`"name":"Read",`, ``, `"name" is missing`},
		{`"id":"r"`, `"id":2`, `"id" must be a string`},
		{`{"file_path":"a"}`, `"{}"`, `"args" must be an object`},
	} {
		refused(c.want, strings.Replace(writeThenRead, c.old, c.new, 1), "-root", root, "-")
	}
	missing := filepath.Join(root, "missing")
	refused("needs -root", writeThenRead, "-")
	refused("needs a FILE", writeThenRead, "-root", root)
	refused(`"fast"`, writeThenRead, "-root", root, "-policy", "fast", "-")
	refused("after the flags", writeThenRead, "-root", root, "-", "-policy", "paths")
	refused("missing", writeThenRead, "-root", missing, "-")
	refused("missing", writeThenRead, "-root", root, missing)
	refused("no folder", writeThenRead, "-root", root, "-timeline", filepath.Join(missing, "t.svg"), "-")
}

func TestFailedCallKeepsItsPlaceAndSetsTheStatus(t *testing.T) {
	calls := strings.Replace(writeThenRead, "[", `[{"name":"Reed"},`, 1)
	status, out, errOut := command(t, calls, "-root", t.TempDir(), "-")
	assert.Equal(t, 1, status)
	assert.Regexp(t, `(?s)unknown tool.*RESULTS\n#0 Reed.*#2 Read \(id "r"\): succeeded`, out)
	assert.Contains(t, errOut, "1 of 3 calls did not succeed; the first is #0")
}

func TestNamesAndContentsReachTheTerminalAsText(t *testing.T) {
	const hostile = `\u001b[2J\u202e\u009b\u0007`
	calls := `[{"id":"` + hostile + `","name":"` + hostile + `"},{"name":"Read","args":{"file_path":"` + hostile + `"}},` +
		strings.Replace(writeThenRead[1:], "café", hostile+`\nRESULTS`, 1)
	_, out, errOut := command(t, calls, "-root", t.TempDir(), "-")
	assert.False(t, strings.ContainsAny(out+errOut, "\x1b\u202e\u009b\a"))
	assert.Regexp(t, `#3 Read.*\n.*\\x1b\[2J\\u202e`, out)
	assert.Equal(t, 1, strings.Count(out, "\nRESULTS"))
}

func FuzzAcceptedCallsAreWhatJSONSays(f *testing.F) {
	f.Add([]byte(writeThenRead))
	f.Add(sampleCalls)
	f.Fuzz(func(t *testing.T, data []byte) {
		calls, err := parseCalls(bytes.NewReader(data))
		if err != nil || !json.Valid(data) {
			return
		}
		var want []struct{ ID, Name string }
		require.NoError(t, json.Unmarshal(data, &want))
		require.Len(t, calls, len(want))
		for i, call := range calls {
			require.Equal(t, []string{want[i].ID, want[i].Name}, []string{call.ID, call.Name})
			require.True(t, json.Valid(call.Args))
		}
	})
}
