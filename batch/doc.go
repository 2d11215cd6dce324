// Package batch runs the tool calls of one model response as early and as
// concurrently as is safe. The results, and the files left behind, are those of
// running the calls one by one in the model's order.
//
// An agent's loop usually looks like this:
//
//	for _, call := range calls {
//		output, err := dispatch(ctx, call)
//		…
//	}
//
// That is slow, and a goroutine for each call loses edits. An [Executor] takes the
// loop's place. It wraps the same dispatcher, and is told what each tool touches:
//
//	exec, err := batch.New(dispatch, &batch.Options{
//		Root: dir, // where the tools resolve relative paths
//		Tools: map[string]batch.Tool{
//			"view":  batch.Reads("filename"),
//			"save":  batch.Writes("filename"),
//			"fetch": batch.Apart(batch.KindRead),
//		},
//	})
//	results := exec.Run(ctx, calls)
//
// Each call gets exactly one [Result], in source order, whatever happens. A tool's
// error or panic is that call's result, and the other calls still run. Give the model
// [Result.Text], which keeps the batch within Options.Budget.
//
// Make one executor for each agent. Those in one process share their locks, so two
// agents in one folder do not meet each other's half-written files.
//
// # Declaring tools
//
// A [Tool] is a function from a call to its [Access]: a [Kind], and the paths. [Reads],
// [Writes], [Searches], [Apart] and [Always] make the usual ones. A name with no
// declaration is a barrier, which runs alone, so leaving a tool out costs only time. A
// wrong declaration breaks the promise; package batchtest finds those.
//
// The [Policy] turns declarations into an order. Under the default, the calls
//
//	view a, view b, save a, view a
//
// take three rounds: the first two together, then the save, then the last view.
// [Executor.Plan] shows the order, and why each call waits, without running anything.
//
// Delegates are the exception to the promise. They run beside each other, so their
// work interleaves, and path locks keep each of their reads and writes whole.
//
// # Streaming
//
// Most of the gain comes from starting reads while the model is still writing:
//
//	b := exec.Begin(ctx)
//	for stream.Next() {
//		b.Add(stream.Call())
//	}
//	results := b.Finish(stream.Err())
//
// Only reads start before Finish, so a response that breaks off changes no file.
//
// # Asking the user
//
// A host that checks permission in one place does so in Options.Before, where [Bound]
// gives the call's kind and the paths that it really leads to. A host whose tools ask
// from inside wraps its dialog in [Ask]:
//
//	err := batch.Ask(ctx, func(ctx context.Context) error {
//		return dialog.Confirm(ctx, diff)
//	})
//
// Either way prompts open one at a time and in source order. After a no, [Stop]
// skips the rest of the batch.
//
// # Pausing
//
// A service cannot hold a goroutine while a person thinks. It gives the batch a journal,
// and its hook or prompt returns [ErrPause]:
//
//	b := exec.Begin(ctx)
//	b.Journal(file)
//	…
//	results := b.Finish(nil) // some have StatusPaused
//
// Later, perhaps in another process, [Executor.Resume] reads the journal and carries on.
// No effect is repeated, even after a crash.
//
// # Inside a tool
//
// The context that a tool is given leads back to its call. With it the tool can report
// [Progress], wait in [Idle] without holding a slot, learn through [OnSeen] what the model
// was shown, or run a batch of its own on [ExecutorOf]. A delegate that goes on in the
// background uses [Started], [Detach] and [Executor.Fork].
//
// # The way of a call
//
// The calls of a batch are prepared one at a time, in source order: the Tool checks the
// arguments, the paths are resolved, Options.Before may refuse or rewrite the call, and
// its instruction files go to Options.Sink. The call then waits for the earlier calls that
// it conflicts with, locks its paths against other batches, takes a slot, and runs.
// Options.OnEvent reports each step. All this costs a few microseconds a call.
package batch
