//go:build unix

package script_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/tools"
)

func withShell(t *testing.T, files map[string]string) *agent {
	set, err := tools.Open(withFiles(t, files).opts.Root, &tools.Options{Bash: true})
	require.NoError(t, err)
	t.Cleanup(func() { set.Close() })
	return &agent{t: t, offered: set.Definitions(), dispatch: set.Dispatch, opts: *set.Options()}
}

func TestAScriptRenamesAcrossFilesAndChecksTheResult(t *testing.T) {
	a := withShell(t, map[string]string{"a": "oldName\n", "b c": "oldName oldName\n", "d": "other\n"})
	result := a.run(`const found = await tools.Grep({pattern: "oldName"});
		const edits = [];
		for (const file of found.text.trim().split("\n"))
		  edits.push(await tools.Edit({file_path: file, old_string: "oldName", new_string: "newName", replace_all: true}));
		return edits.every(r => r.ok) ? (await tools.Bash({command: "cat *"})).text : "some edits failed";`)
	assert.Regexp(t, `^newName\nnewName newName\nother\n\s*\[.*\n#2 Edit a: succeeded\n#3 Edit b c: succeeded`, result.Text())
}

func TestAScriptCanTellANoteOrAPageOfEachBuiltInTool(t *testing.T) {
	a := withShell(t, map[string]string{"a": "x\nx\n", "empty": "", "wide": strings.Repeat("y", 9999)})
	for call, want := range map[string]string{
		`Read({file_path: "a"})`:                       "",
		`Read({file_path: "empty"})`:                   "note",
		`Read({file_path: "a", limit: 1})`:             "partial note",
		`Read({file_path: "wide"})`:                    "partial note",
		`Glob({pattern: "*"})`:                         "",
		`Glob({pattern: "z"})`:                         "note",
		`Glob({pattern: "*", offset: 1})`:              "partial note",
		`Grep({pattern: "x", output_mode: "content"})`: "",
		`Grep({pattern: "z"})`:                         "note",
		`Grep({pattern: ".", head_limit: 1})`:          "partial note",
		`Grep({pattern: "y", output_mode: "content"})`: "partial",
		`Bash({command: "echo '[x]'"})`:                "",
		`Bash({command: "true"})`:                      "note",
		`Bash({command: "seq 30000; exit 1"})`:         "partial",
	} {
		result := a.run(`const r = await tools.` + call + `; console.log(["partial", "note"].filter(key => r[key]).join(" ") + ";")`)
		got, _, _ := strings.Cut(result.Text(), ";")
		assert.Equal(t, want, got, call)
	}
}
