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
//
// A file is UTF-8, or UTF-16 with a byte order mark, with any line ends. Other
// bytes become U+FFFD. Only the start of a huge file is read. A symlink is
// followed if it ends inside the root.
//
// # Imports
//
// A word such as @docs/rules.md brings that file in, unless it is in a code span,
// a code block or an HTML comment. A relative name starts at the folder where the
// importing file really is, "~/" at the user's home, and "\ " is a space. Closing
// punctuation and a "#heading" are not part of the name. A name of no file, such
// as @alice, is only text.
//
// Imported files follow the text of the instruction file, each once and the
// nearest first, and count against the budget with their labels. They may import
// others, to five hops and 1,000 names in all. They must lie in the root, though
// a global file outside it may also use its own folder.
package preflight
