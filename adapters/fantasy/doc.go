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
// both record the results in the model's order. Later calls do not wait for
// OnToolResult, so what must happen between two calls belongs in Options.After.
//
// # Early reads
//
// In Stream, a read starts as soon as its arguments have streamed, if its tool is
// active and fantasy's validation will pass them as they are. From the first call
// for which that is in doubt, calls wait for the end of the response. So does every
// call that is not a read, and a step that is retried after a broken stream has
// changed nothing. Its early reads are canceled and their results dropped, unseen.
//
// An error from OnToolCall keeps a call from running, so if that callback is set,
// no call starts before it has returned. Fantasy v0.48 calls it only when the
// response has ended, and so does v0.41 with a provider for Chat Completions.
//
// # Results
//
// A tool's error reaches fantasy. In v0.48 it is a result like any other. In v0.41
// it ends the run, and Generate returns it as Stream does. Generate then starts no
// later call, though one that did not depend on the failed call may have run, and
// Stream retries the whole step if the error is one of the network.
//
// A call that was rejected, skipped or timed out, or that panicked, gets an error
// response for the model to read. No call runs if the response was cut off: if it
// ends with a reason other than "tool-calls" or "stop", or a call's JSON never
// closes. In v0.41 the OpenAI and Google providers report "tool-calls" for any
// response with a call, so with them a cut between two calls goes unseen.
//
// Results keep to Options.Budget. A picture is scaled, or replaced by a note, so that
// providers take it, and an empty result becomes "(no output)". Output.Media is not used.
//
// # Pauses
//
// Fantasy cannot resume a step, so [batch.ErrPause] ends the run after it. The
// paused call, and those that wait for it, get an error response that says they have
// not run. The others run. Generate and Stream return the steps so far, with the
// error of the first paused call. To go on, send the steps' messages and the user's
// answer in a new run, in which the model can make the call again. The reads of a
// paused step do not count as seen.
package fantasybatch
