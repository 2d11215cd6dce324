// Package tools gives a model the usual file tools for one folder: Read, Glob,
// Grep, Write and Edit, and Bash if the host asks for it.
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
// The file tools reach nothing outside the folder, and never wait on a pipe or a
// device. A write happens whole or not at all, and keeps the file's mode, owner
// and links. Edit changes only the bytes that it matched, whatever the file's
// line ends or encoding. Write refuses a file that has changed since the agent
// last saw it, where an agent is a [batch.Executor]: keep one for a whole
// conversation.
//
// A file with hard links, or one that a rename cannot replace, is changed in
// place: a failed write is undone, but other programs may see it half done.
//
// Bash is held to none of this, which is why it is off by default.
package tools
