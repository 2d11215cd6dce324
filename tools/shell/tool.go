package shell

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/toolbatch/toolbatch/batch"
)

// Arguments of common shell tools that do not change what a command does:
// some with any value, and some only when they are false.
const (
	harmlessArguments = `description explanation justification timeout timeout_ms timeout_seconds yield_time_ms
		max_output_tokens max_output_length cwd workdir working_dir working_directory directory dir_path login`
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
func Tool(argument string) batch.Tool { return builtIn().Tool(argument) }

// Tool is like the function [Tool], with the programs of t. It also lets pass
// the arguments named in harmless, whatever their values.
func (t Table) Tool(argument string, harmless ...string) batch.Tool {
	harmless = slices.Clone(harmless)
	return func(call batch.Call) (batch.Access, error) {
		if t.readOnlyValue(commandOf(call.Args, argument, harmless)) {
			return batch.Access{Kind: batch.KindRead, Search: true}, nil
		}
		return batch.Access{}, nil
	}
}

// commandOf returns the value of argument, or nil if anything about args is in
// doubt. It walks the keys itself because a map would hide a repeated one.
func commandOf(args json.RawMessage, argument string, harmless []string) json.RawMessage {
	const maxEscapedLength = 8 * maxLength // JSON can spend six bytes on one
	if len(args) > maxEscapedLength || !json.Valid(args) {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(args))
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return nil
	}
	var command json.RawMessage
	for decoder.More() {
		token, _ := decoder.Token()
		key, _ := token.(string)
		var value json.RawMessage
		switch err := decoder.Decode(&value); {
		case err != nil:
			return nil
		case key == argument && command == nil:
			command = value
		case strings.EqualFold(key, argument):
			return nil
		case string(value) == "null", listed(harmlessArguments, key), slices.Contains(harmless, key):
		case string(value) == "false" && listed(harmlessWhenFalse, key):
		default:
			return nil
		}
	}
	return command
}

func (t Table) readOnlyValue(value json.RawMessage) bool {
	var command string
	if json.Unmarshal(value, &command) == nil {
		return t.ReadOnly(command)
	}
	var argv []*string
	if json.Unmarshal(value, &argv) != nil {
		return false
	}
	words := make([]word, len(argv))
	for i, arg := range argv {
		if arg == nil || strings.Contains(*arg, "\x00") {
			return false
		}
		words[i] = literal(*arg)
	}
	return analysis{table: t}.run(words)
}
