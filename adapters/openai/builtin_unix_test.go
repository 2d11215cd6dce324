//go:build unix

package openaibatch

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pt "github.com/toolbatch/toolbatch/internal/adaptertest/providertest"
	"github.com/toolbatch/toolbatch/tools"
)

// builtin returns a trial of the built-in tools in a folder that holds a.txt and sub.
func builtin(t *testing.T) (*pt.Trial, string) {
	root := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(root, "a.txt"), []byte("old\n"), 0o600))
	require.NoError(t, os.Mkdir(filepath.Join(root, "sub"), 0o700))
	set, err := tools.Open(root, &tools.Options{Bash: true, ApplyPatch: true})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, set.Close()) })
	_, err = Tools(set.Definitions())
	require.NoError(t, err)
	return &pt.Trial{API: api, Tool: set.Dispatch, Options: *set.Options()}, root
}

func TestBuiltinReadSeesTheEarlierPatch(t *testing.T) {
	tr, root := builtin(t)
	tr.Stream(t, done(0, patchCall("1", "update_file", "a.txt", "@@\n-old\n+new\n")), done(1, functionCall("2", "Read", `{"file_path":"a.txt"}`, "completed")),
		done(2, patchCall("3", "create_file", "sub/b.txt", "+one\n+\n+two\n")), done(3, patchCall("4", "delete_file", "a.txt", "")),
		done(4, patchCall("5", "update_file", "a.txt", "@@\n-new\n+newer\n")), completed)
	require.NoError(t, tr.Err)
	assert.Contains(t, tr.Answers[1].Text, "new")
	assert.NoFileExists(t, filepath.Join(root, "a.txt"))
	created, err := os.ReadFile(filepath.Join(root, "sub", "b.txt"))
	require.NoError(t, err)
	assert.Equal(t, "one\n\ntwo\n", string(created))
	assert.Equal(t, []string{`"completed"`, `"failed"`}, []string{tr.Field(t, "input", 9, "status"), tr.Field(t, "input", 10, "status")})
}

func TestBuiltinBashAnswersShellCalls(t *testing.T) {
	tr, _ := builtin(t)
	slow := strings.Replace(shellCall("t", "sleep 60"), "null", "50", 1)
	local := localShellCall(`"command":["sh","-c","echo \"$A\" $(basename $PWD) \"$1\"","sh","it's ~"],"env":{"A":"b c"},"working_directory":"sub"`)
	tr.Stream(t, done(0, shellCall("s", "echo out; echo err >&2; exit 3", "cat a.txt")), done(1, slow), done(2, local), completed)
	require.NoError(t, tr.Err)
	assert.Equal(t, `"out\n"`, tr.Field(t, "input", 4, "output", 0, "stdout"))
	assert.Regexp(t, `^"err\\n`, tr.Field(t, "input", 4, "output", 0, "stderr"))
	assert.JSONEq(t, `{"type":"exit","exit_code":3}`, tr.Field(t, "input", 4, "output", 0, "outcome"))
	assert.JSONEq(t, `{"stdout":"old\n","stderr":"","outcome":{"type":"exit","exit_code":0}}`, tr.Field(t, "input", 4, "output", 1))
	assert.JSONEq(t, `{"type":"timeout"}`, tr.Field(t, "input", 5, "output", 0, "outcome"))
	assert.Equal(t, "b c sub it's ~\n", tr.Answers[2].Text)
}
