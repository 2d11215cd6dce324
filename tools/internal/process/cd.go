package process

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// OnlyChangesFolder reports whether a command line runs cd, and nothing else but
// pwd or exit. Whoever sent it expects the next command to start there.
func OnlyChangesFolder(line string) bool {
	const longest = 8 << 10 // room for any path
	if len(line) > longest || !strings.Contains(line, "cd") && !strings.Contains(line, "pushd") {
		return false
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return false
	}
	var changes, other bool
	syntax.Walk(file, func(node syntax.Node) bool {
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 {
			return true
		}
		switch call.Args[0].Lit() {
		case "cd", "pushd":
			changes = true
		case "pwd", "exit":
		default:
			other = true
		}
		return false // a substitution only works out the folder
	})
	return changes && !other
}
