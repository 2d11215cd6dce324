package shell_test

import (
	"fmt"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/tools/shell"
)

func ExampleReadOnly() {
	fmt.Println(shell.ReadOnly("git diff --stat 2>&1 | tail -n 5"))
	fmt.Println(shell.ReadOnly("sed -n 'w copy.txt' notes.txt"))
	fmt.Println(shell.ReadOnly("sort *")) // a file may be named -ofile
	// Output:
	// true
	// false
	// false
}

func ExampleTool() {
	tools := batch.DefaultTools()
	tools["Bash"] = shell.Tool("command") // pass tools as batch.Options.Tools

	for _, args := range []string{`{"command": "git branch"}`, `{"command": "git branch topic"}`} {
		access, _ := tools["Bash"](batch.Call{Name: "Bash", Args: []byte(args)})
		fmt.Println(access.Kind)
	}
	// Output:
	// read
	// barrier
}

func ExampleTable() {
	table := shell.DefaultTable()
	table["tickets"] = shell.Program{Subcommands: map[string]shell.Program{
		"show": {Short: "vn:", Long: "--json --state=", Operands: true},
	}}

	fmt.Println(table.ReadOnly("tickets show --state open -n 5 | head"))
	fmt.Println(table.ReadOnly("tickets close 7"))
	// Output:
	// true
	// false
}
