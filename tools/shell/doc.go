// Package shell tells which shell commands only read, so that they can run
// beside other reads, and while the model's response is still streaming.
//
// A host opts in by describing its shell tool:
//
//	tools := batch.DefaultTools()
//	tools["Bash"] = shell.Tool("command")
//
// A command is read-only if no later call could tell that it ran. The analysis
// parses it and looks up each program, subcommand and flag in a [Table] of
// harmless uses. Whatever the table does not list is a barrier, which costs
// time and nothing else. To add a program, start from [DefaultTable].
//
// This is for scheduling and is no permission check: "cat ~/.ssh/id_rsa" is
// read-only. It suits tools that start a fresh Bash, zsh or POSIX shell for
// each command, since cd and assignments are taken to end with that shell. It
// trusts the machine's setup: that a name means the usual program, and that no
// alias, profile or git configuration makes a reader write.
package shell
