// Package process runs shell commands, keeps their output, and ends them.
//
// A [Runner] starts each command as a [Process] with a group of its own: the
// shell and all that descends from it. The group may outlive the shell. It ends
// when the process is stopped, when the runner is closed, or when the host dies.
package process
