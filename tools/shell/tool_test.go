package shell_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/tools/shell"
)

var (
	search  = batch.Access{Kind: batch.KindRead, Search: true}
	barrier = batch.Access{Kind: batch.KindBarrier, Search: true}
)

func assertAccess(t *testing.T, tool batch.Tool, want batch.Access, calls ...string) {
	t.Helper()
	for _, args := range calls {
		got, err := tool(batch.Call{Name: "Bash", Args: []byte(args)})
		assert.NoError(t, err, args)
		assert.Equal(t, got.Kind == batch.KindBarrier, got.Why != "", args)
		got.Why = ""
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
	assertAccess(t, shell.Tool("command"), barrier,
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
	assertAccess(t, tool, barrier, `{"cmd": "ls", "mode": "x"}`, `{"command": "ls"}`)
}

func TestABarrierSaysWhy(t *testing.T) {
	for args, want := range map[string]string{
		`{"command": "ls", "env": {}}`:                     `the argument "env" is not known to be harmless`,
		`{"command": "ls", "run_in_background": true}`:     `the argument "run_in_background" is set`,
		`{"cmd": null}`:                                    `the argument "command" is missing`,
		`{"command": "ls && make && ls"}`:                  `"make" is not known to be read-only`,
		`{"command": "echo $(timeout 5 git push origin)"}`: `"git push" is not known to be read-only`,
		`{"command": "git log --output=hunter2"}`:          `the flag "--output" of git log is not known to be read-only`,
		`{"command": "sort -ohunter2"}`:                    `the flag "-o" of sort is not known to be read-only`,
		`{"command": "sort -rohunter2"}`:                   `the flag "-o" of sort is not known to be read-only`,
		`{"command": "sort *"}`:                            `an argument of sort might turn out to be a flag`,
		`{"command": "git branch hunter2"}`:                `this use of git branch is not known to be read-only`,
		`{"command": "ls\nls > hunter2"}`:                  `the redirection > at 2:4 is not known to be read-only`,
		`{"command": "KEY=hunter2 ls"}`:                    `the assignment at 1:1 is not known to be read-only`,
		`{"command": "ls ${x:=hunter2}"}`:                  `the expansion at 1:4 is not known to be read-only`,
		`{"command": "until ls; do :; done"}`:              `the loop at 1:1 is not known to be read-only`,
		`{"command": "ls &"}`:                              `& leaves a process running`,
		`{"command": "ls '"}`:                              `the command is empty or does not parse`,
	} {
		got, err := shell.Tool("command")(batch.Call{Args: []byte(args)})
		assert.NoError(t, err)
		assert.Equal(t, want, got.Why, args)
	}
}
