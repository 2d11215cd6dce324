// Package script is a tool with which a model makes many calls in one round trip. The
// model writes plain sequential JavaScript, and the executor overlaps what is safe:
//
//	const found = await tools.Grep({pattern: "oldName"});
//	for (const file of found.paths)
//	  await tools.Edit({file_path: file, old_string: "oldName", new_string: "newName", replace_all: true});
//	return (await tools.Bash({command: "go vet ./..."})).text;
//
// A call joins a batch at once, and the script waits only when it looks at a result.
// The outcome is that of running each call to its end before the next statement.
//
// The calls run on the executor that runs the script, so they pass the same declarations,
// hooks, locks and events as any other. Their IDs are the script's, a dot, and a number
// from 1. Leave "Script" itself out of batch.Options.Tools: as an unknown tool it runs
// alone, and only once the response is complete.
//
// # Results
//
// A result has ok and text, which no budget cuts. A failed call is a value, and no
// exception. If the call's Output.Value encodes to a JSON object with the keys paths,
// partial, note or exit_code, as those of the built-in tools do, the result has those
// too, and no others. Media are not passed on, and note says so.
//
// The model gets what the script logs and returns, and then an account of the calls that
// had effects or did not succeed. Past 16 KiB the account only counts the rest. It keeps
// a few calls of each tool and status, and then prefers those that failed or were denied.
//
// A Read that the script has looked at lets that script Write the file. It does not
// count as seen by the model.
//
// # Pauses
//
// When a call pauses, the script goes on until it looks at a paused result or ends. Then
// its own call pauses, with all that it needs in the journal. After batch.Executor.Resume it
// runs again from its start, and the calls that it had made are answered from the journal.
// So that it takes the same course, its clock stands still and Math.random has a saved
// seed. If it makes other calls all the same, say in another time zone, it ends with an error.
//
// # Stops and timeouts
//
// batch.Stop and batch.Started in one of a script's calls also count for the script's own
// call. If one is abandoned, the calls after the script are skipped. The executor's timeout
// applies to each call, and to the time that the script spends other than in waiting for them.
//
// # The engine
//
// The engine is QuickJS, in pure Go. A script has no files, network, environment, modules or
// timers, and no Proxy, Atomics or SharedArrayBuffer. It can be stopped at any instruction,
// inside built-in functions too. The engine runs in this process, so it is no defense
// against someone who exploits a memory bug in it.
package script
