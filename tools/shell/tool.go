package shell

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/internal/jsonwalk"
)

// Arguments of common shell tools that do not change what a command does:
// some with any value, and some only when they are false.
const (
	harmlessArguments = `description explanation justification timeout timeout_ms timeout_seconds yield_time_ms
		max_output_tokens max_output_length cwd workdir working_dir working_directory directory dir_path login separate_stderr`
	harmlessWhenFalse = `run_in_background is_background background restart tty is_input dangerouslyDisableSandbox
		with_escalated_permissions`
)

// Tool describes a shell tool whose command is in the named argument, either
// as a string for the shell or as an array that is executed as it stands.
//
// A [ReadOnly] command is scheduled as a read that may look at any file. Every
// other call is a barrier: so is one with malformed or repeated arguments, and
// one with an argument that might change what the command does, such as env or
// a true run_in_background. A description, a timeout and a working directory
// are known not to. The Tool never rejects a call.
//
// Either kind has [batch.Access.Search] set, so it briefly shares the lock of the
// root. A barrier's Why names the argument, program, flag or construct that made
// it one. It repeats no operand or value, since one may be a secret.
func Tool(argument string) batch.Tool { return builtIn().Tool(argument) }

// Tool is like the function [Tool], with the programs of t. It also lets pass
// the arguments named in harmless, whatever their values.
func (t Table) Tool(argument string, harmless ...string) batch.Tool {
	harmless = slices.Clone(harmless)
	return func(call batch.Call) (batch.Access, error) {
		var why string
		a := analysis{table: t, why: &why}
		if command, ok := a.commandOf(call.Args, argument, harmless); ok && a.value(command) {
			return batch.Access{Kind: batch.KindRead, Search: true}, nil
		}
		return batch.Access{Kind: batch.KindBarrier, Search: true, Why: why}, nil
	}
}

// commandOf returns the value of argument, unless anything about args is in doubt.
func (a analysis) commandOf(args json.RawMessage, argument string, harmless []string) (command json.RawMessage, ok bool) {
	const maxEscapedLength = 8 * maxLength // JSON can spend six bytes on one
	if len(args) > maxEscapedLength {
		return nil, a.refuse("the arguments are longer than 512 KiB")
	}
	object, err := jsonwalk.Arguments(args)
	if err != nil {
		return nil, a.refuse("the arguments are not a JSON object")
	}
	for name, value := range jsonwalk.Members(object) {
		switch key := string(name); {
		case key == argument && command == nil:
			command = value
		case strings.EqualFold(key, argument):
			return nil, a.refuse("the argument " + quote(key) + " is repeated, or in another letter case")
		case string(value) == "null", listed(harmlessArguments, key), slices.Contains(harmless, key):
		case !listed(harmlessWhenFalse, key):
			return nil, a.refuse("the argument " + quote(key) + " is not known to be harmless")
		case string(value) != "false":
			return nil, a.refuse("the argument " + quote(key) + " is set")
		}
	}
	return command, command != nil || a.refuse("the argument "+quote(argument)+" is missing")
}

// value judges a command as a call gives it.
func (a analysis) value(value json.RawMessage) bool {
	if value[0] == '"' {
		return a.script(jsonwalk.Unquote(value))
	}
	var argv []*string
	unusable := func(arg *string) bool { return arg == nil || strings.Contains(*arg, "\x00") }
	if json.Unmarshal(value, &argv) != nil || len(argv) == 0 || slices.ContainsFunc(argv, unusable) {
		return a.refuse("the command is neither a string nor a list of arguments")
	}
	words := make([]word, len(argv))
	for i, arg := range argv {
		words[i] = literal(*arg)
	}
	return a.run(words)
}
