// Package fantasybatch gives a fantasy agent the order and locks of package
// batch. The loop, the callbacks and the tools stay fantasy's.
//
// Call [NewAgent] in place of fantasy.NewAgent, and say what each tool touches:
//
//	agent, err := fantasybatch.NewAgent(model, &batch.Options{
//		Policy: batch.Paths,
//		Tools:  map[string]batch.Tool{"view": batch.Reads("path"), "edit": batch.Writes("path")},
//	}, fantasy.WithTools(tools...))
//
// The declarations take the place of ToolInfo.Parallel, and Options.Limit that
// of fantasy's five slots. Generate runs calls concurrently, as Stream does, and
// both record the results in the model's order. No tool starts before the
// response has ended, so a step that fantasy retries after a broken stream has
// run nothing.
//
// # Results
//
// A tool's error ends the run, and Generate returns it as Stream does. A call
// that was rejected or skipped, or that panicked, gets an error response for the
// model to read. So does each call of a response that was cut off, which fantasy
// would run with its arguments repaired.
package fantasybatch
