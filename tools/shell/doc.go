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
// alias, profile, inherited variable or git setting (a diff driver, a filter, a
// file monitor) makes a reader write. Files are taken to be ordinary ones,
// though reading drains a FIFO.
//
// A program's housekeeping does not count: git may refresh its index or fill in
// a partial clone, and go keeps usage counters and may fetch the toolchain that
// go.mod names.
//
// # Barriers that look like reads
//
//   - > /dev/stderr truncates the file that it stands for, and < "$f" may open
//     a connection through /dev/tcp.
//   - ${x:=y} assigns. ${!x}, ${x@P}, ${a[i]} and $((x)) can run a command.
//   - Most variables in capitals, such as PATH and GIT_DIR, change what later
//     programs do. Those that only shape output, such as LC_ALL, pass.
//   - timeout -k and -s KILL can leave a lock behind.
//   - git -c passes only for colour, path quoting and turning the pager off.
//   - curl, gh and git ls-remote are seen by a server, which may count them.
//   - Queries of npm, pip, cargo, mvn and java can write logs and caches or fetch
//     a toolchain, and go list, go doc and go vet can download modules.
//   - A later call may rely on the delay of sleep, of tail -f, or of a loop other
//     than for and while read.
//   - In uniq ./* a second operand would be the output file.
package shell
