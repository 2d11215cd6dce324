// Package tools gives a model the usual file tools for a working folder: Read,
// Glob, Grep, Write and Edit, and Bash if the host asks for it.
//
//	set, err := tools.Open(dir, nil)
//	…
//	defer set.Close()
//	exec, err := batch.New(set.Dispatch, set.Options())
//	…
//	offer(set.Definitions())
//	results := exec.Run(ctx, calls)
//
// The arguments have the names that models already know, and are checked before
// the host is asked for permission. Each error tells the model what to do next.
// [Add] gives a tool of the host's the same checks.
//
// # What is kept safe
//
// The file tools reach nothing outside the working folder and [Options.Roots],
// nothing that [Options.Deny] names, and never wait on a pipe or a device. A root
// is a path: if its folder is renamed and another takes its place, the tools use
// the new one. A write happens whole or not at all, and keeps the file's mode,
// owner, links, encoding and line ends. Edit changes only the bytes that it matched.
//
// Bash is held to none of this, which is why it is off by default.
//
// # What the model has seen
//
// Write replaces a file only if the agent has read or written all of it, and
// nothing but its own Edit and Write calls has changed it since. That is checked
// by content and under the file's lock, so a touch does no harm and a save during
// the permission prompt is caught. An agent is a [batch.Executor]: keep one for a
// whole conversation, or use [batch.Executor.SaveSeen].
//
// A line counts as read once its batch has finished, if the result that the model
// is given still has it with its number. A hook may therefore put text around a
// result, but a host that encodes results in another way must do so after the
// batch, or set [Options.BlindWrites]. A host's tool that passes a call on to
// [Set.Dispatch] is treated in the same way. Calls that belong to no executor
// share one record, in which a line counts as soon as it is returned.
//
// # Text
//
// Read takes a file for binary if it has a NUL in its first 8,000 bytes. A lone
// carriage return does not end a line, and gets a note. Above 16 MiB, Read gives
// no total of lines, since that would mean reading them all.
package tools
