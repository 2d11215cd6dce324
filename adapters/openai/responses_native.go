package openaibatch

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/toolbatch/toolbatch/batch/provider"
)

// The types of item that are calls.
const (
	functionItem   = "function_call"
	customItem     = "custom_tool_call"
	patchItem      = "apply_patch_call"
	shellItem      = "shell_call"
	localShellItem = "local_shell_call"
)

// nativeTools names the tool that answers each of the API's own kinds of call.
var nativeTools = map[string]string{patchItem: "apply_patch", shellItem: "Bash", localShellItem: "Bash"}

// A native item holds an operation on a file, or commands.
type native struct {
	Operation struct {
		Type, Path, Diff string
		MoveTo           string `json:"move_to"`
	}
	Action struct {
		Commands, Command []string
		Env               map[string]string
		User              string
		Folder            string `json:"working_directory"`
		Timeout           int64  `json:"timeout_ms"`
		MaxOutput         int64  `json:"max_output_length"`
	}
}

// arguments returns those of each call that the item stands for.
func (n *native) arguments(kind string) ([]string, error) {
	if kind == patchItem {
		patch, err := n.patch()
		return []string{encode(map[string]string{"input": patch})}, err
	}
	commands := n.Action.Commands
	if kind == localShellItem && len(n.Action.Command) > 0 {
		commands = []string{n.commandLine()}
	}
	switch {
	case len(commands) == 0:
		return nil, errors.New("it has no command")
	case n.Action.User != "":
		return nil, errors.New("a command cannot run as another user")
	case len(commands)*provider.ItemBytes > provider.MaxBytes:
		return nil, provider.ErrTooLarge
	}
	const hour = 3_600_000 // the most that the built-in Bash takes
	var calls []string
	for _, command := range commands {
		calls = append(calls, encode(struct {
			Command  string `json:"command"`
			Timeout  int64  `json:"timeout,omitempty"`
			Separate bool   `json:"separate_stderr,omitempty"`
		}{command, min(max(n.Action.Timeout, 0), hour), kind == shellItem}))
	}
	return calls, nil
}

func encode(v any) string {
	text, _ := provider.Marshal(v) // it holds only strings, numbers and valid JSON
	return string(text)
}

var patchHeaders = map[string]string{"create_file": "Add", "update_file": "Update", "delete_file": "Delete"}

func (n *native) patch() (string, error) {
	op := n.Operation
	if patchHeaders[op.Type] == "" {
		return "", fmt.Errorf("the operation %.40q is unknown", op.Type)
	}
	// The patch must name the operation's files and no others.
	for _, path := range []string{op.Path, cmp.Or(op.MoveTo, op.Path)} {
		if path == "" || path != strings.TrimSpace(path) || strings.ContainsAny(path, "\r\n") {
			return "", errors.New("the path is empty, has a line break, or has white space at an end")
		}
	}
	lines := []string{"*** Begin Patch", "*** " + patchHeaders[op.Type] + " File: " + op.Path}
	if op.MoveTo != "" {
		lines = append(lines, "*** Move to: "+op.MoveTo)
	}
	// Models sometimes close the diff themselves.
	diff := strings.TrimSuffix(strings.TrimSuffix(op.Diff, "\n"), "\n*** End Patch")
	for line := range strings.Lines(diff) {
		if strings.HasPrefix(line, "*** ") && strings.TrimSpace(line) != "*** End of File" {
			return "", fmt.Errorf("the diff may hold only changes to its own file, not %.80q", line)
		}
	}
	if diff != "" && op.Type != "delete_file" {
		lines = append(lines, diff)
	}
	return strings.Join(append(lines, "*** End Patch"), "\n"), nil
}

// commandLine turns a program and its arguments into a line for a shell.
func (n *native) commandLine() string {
	var words []string
	if folder := n.Action.Folder; folder != "" && folder != "." {
		words = append(words, "cd", "--", quote(folder), "&&")
	}
	if len(n.Action.Env) > 0 {
		words = append(words, "env", "--")
	}
	for _, name := range slices.Sorted(maps.Keys(n.Action.Env)) {
		words = append(words, quote(name+"="+n.Action.Env[name]))
	}
	for _, word := range n.Action.Command {
		words = append(words, quote(word))
	}
	return strings.Join(words, " ")
}

var plainWord = regexp.MustCompile(`^[A-Za-z0-9_./:,+@-]+$`)

func quote(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
