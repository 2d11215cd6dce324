// Package timeline draws a run from an executor's events, to show why a batch
// took as long as it did.
//
//	var rec timeline.Recorder
//	exec, err := batch.New(dispatch, &batch.Options{OnEvent: rec.Record})
//	…
//	exec.Run(ctx, calls)
//	fmt.Print(rec.Timeline())
//
// Each batch and each call is a row, and the batches that a delegate runs are
// nested under its call. A call's row shows these phases:
//
//   - streaming: from the arrival of the call before it to its own;
//   - preparing: its arguments, paths, Before hook and instruction files;
//   - waiting: for other calls, the end of the response, a lock or a slot;
//   - prompt: in [batch.Ask], or waiting for another prompt or Before hook to end;
//   - running: in the dispatcher and the After hook;
//   - background: a delegate that has returned, drawn once it has settled.
//
// A batch's row shows its tool wait, from the end of the response to the last result.
//
// A row's notes say why the call is a barrier, and give its longest waits first, with at
// most three reasons. A reason is a [batch.Cause], or "preparation" for the queue behind
// the call before it. Preparation and that queue are noted only above 2% of the timeline's
// length. A resumed batch has rows of its own, in which a call that does not run again
// is marked "from the journal".
//
// [Timeline.String] gives text for a terminal and [WriteSVG] a picture. Names
// and paths come from a model, so both forms show control characters, terminal
// escapes, direction marks and invalid UTF-8 as Go escapes, and markup as text.
package timeline
