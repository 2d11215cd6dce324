// Package preflight works out, before a file tool runs, where its path leads
// and which instruction files govern it.
//
// # Paths
//
// One file has many spellings. [Resolve] follows symlinks and ".." as the
// operating system would, even for a file that does not exist yet, and [Key]
// folds letter case and Unicode normalization, so each file has one lock key.
//
// # Instructions
//
// Projects keep rules for agents in files such as AGENTS.md, each of which
// governs its folder and all below. A [Loader] finds the chain of them for a
// path and returns it as immutable [Instructions]. A [Sink] puts them into one
// agent's prompt, and [Transcript] is a Sink that only ever appends.
//
// If tools did this as they ran, the order in which concurrent calls finished
// would decide the prompt. The executor in package batch does it beforehand, in
// the order of the calls. A host needs only to give it a sink:
//
//	var prompt preflight.Transcript
//	opts.Sink = &prompt
//	...
//	results := exec.Run(ctx, calls)
//	for _, entry := range prompt.Take() {
//		// Append entry.String() to the conversation, after the results.
//	}
//
// Without a sink, no instruction file is read.
package preflight
