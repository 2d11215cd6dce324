// Package batch runs the tool calls of one model response as early and as
// concurrently as is safe. The results, and the files left behind, are those of
// running the calls one by one in the model's order.
//
// Wrap the dispatcher that you already have, and say what each tool touches:
//
//	exec, err := batch.New(dispatch, &batch.Options{
//		Root:   dir, // where the tools resolve relative paths
//		Policy: batch.Paths,
//		Tools: map[string]batch.Tool{
//			"view":       batch.Reads("filename"),
//			"save":       batch.Writes("filename"),
//			"search_web": batch.Always(batch.KindRead),
//			"agent":      batch.Always(batch.KindDelegate),
//		},
//	})
//	results := exec.Run(ctx, calls)
//
// Each call gets exactly one [Result], in source order, whatever happens. A
// tool's error or panic is that call's result, and the other calls still run.
//
// # Order
//
// A [Tool] gives each call a [Kind] and its paths. A name with no declaration is
// a barrier, which runs alone, so leaving a tool out costs only time. A wrong
// declaration breaks the promise; package batchtest finds those. The [Policy]
// turns kinds and paths into an order, and [Executor.Plan] shows it.
//
// Delegates are the exception to the promise. They run beside each other, so their
// work interleaves, and path locks keep each of their reads and writes whole.
//
// # The way of a call
//
// The calls of a batch are prepared one at a time, in source order: the Tool
// checks the arguments, the paths are resolved, Options.Before may refuse or
// rewrite the call, and its instruction files go to Options.Sink. The call then
// waits for the earlier calls that it conflicts with, locks its paths against
// other batches, takes a slot, and runs.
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
// # In a hook or a tool
//
// The context gives access to the call: [Bound] returns its kind and resolved
// paths, [Stop] ends the batch after it, and [Started] and [Detach] let a
// delegate go on in the background.
package batch
