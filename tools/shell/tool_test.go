package shell_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/tools/shell"
)

var search = batch.Access{Kind: batch.KindRead, Search: true}

func assertAccess(t *testing.T, tool batch.Tool, want batch.Access, calls ...string) {
	t.Helper()
	for _, args := range calls {
		got, err := tool(batch.Call{Name: "Bash", Args: []byte(args)})
		assert.NoError(t, err, args)
		assert.Equal(t, want, got, args)
	}
}

func TestAReadOnlyCallIsASearch(t *testing.T) {
	assertAccess(t, shell.Tool("command"), search,
		`{"command": "git status"}`,
		` {"description": "List", "command": "ls", "timeout": 5000, "workdir": "src"} `,
		`{"command": "ls", "run_in_background": false, "env": null}`,
		`{"command": ["bash", "-lc", "ls | wc -l"]}`,
		`{"command": ["sed", "-n", "$p", "*"]}`,
	)
}

func TestAnyDoubtAboutACallMakesABarrier(t *testing.T) {
	assertAccess(t, shell.Tool("command"), batch.Access{},
		`{"command": "rm a"}`,
		`{"command": "ls", "command": "rm a"}`,
		`{"command": "rm a", "command": "ls"}`,
		`{"command": "ls", "comm\u0061nd": "rm a"}`,
		`{"command": "ls", "Command": null}`,
		`{"Command": "ls"}`,
		`{"command": "ls", "run_in_background": true}`,
		`{"command": "ls", "run_in_background": true, "run_in_background": false}`,
		`{"command": "ls", "env": {"PATH": "."}}`,
		`{"command": "ls", "wait": false}`,
		`{"command": "find", "args": ["-delete"]}`,
		`{"command": ["bash", "-c", "rm a"]}`,
		`{"command": ["ls; rm a"]}`,
		`{"command": ["ls", null]}`, `{"command": ["ls", 1]}`, `{"command": ["ls", "\u0000"]}`, `{"command": []}`,
		`{"command": null}`, `{"command": 1}`, `{"command": "ls"} {}`, `{"command": "ls"`, `["command", "ls"]`, `{}`, ``,
	)
}

func TestAHostNamesItsHarmlessArguments(t *testing.T) {
	tool := shell.DefaultTable().Tool("cmd", "reason")
	assertAccess(t, tool, search, `{"cmd": "ls", "reason": "to look"}`)
	assertAccess(t, tool, batch.Access{}, `{"cmd": "ls", "mode": "x"}`, `{"command": "ls"}`)
}
