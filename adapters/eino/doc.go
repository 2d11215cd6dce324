// Package einobatch gives eino's ToolsNode the order and locks of package
// batch. The graph, the agent, the tools and the middlewares stay eino's.
//
// Call [NewReActAgent] or [NewChatModelAgent] in place of eino's constructor, and
// say what each tool touches:
//
//	agent, err := einobatch.NewReActAgent(ctx, config, &batch.Options{
//		Policy: batch.Paths,
//		Tools:  map[string]batch.Tool{"view": batch.Reads("path"), "edit": batch.Writes("path")},
//	})
//
// For a node in a graph of your own, give its config to [Schedule]. All but the
// ReAct agent need [Handler], which shows the adapter each response:
//
//	callbacks.AppendGlobalHandlers(einobatch.Handler()) // once, in main
//
// A ToolsNode that is called outside a graph gets no callbacks, so its caller
// uses [WithResponse] in place of the handler.
//
// # Early reads
//
// The two agents start a read as soon as its arguments have streamed. It goes
// through the same aliases, handler, middlewares, options and tool callbacks as
// any call, and eino gets the result when it asks. It precedes the node's own
// callbacks, so a trace shows it under the model. If it uses the graph's state, it
// waits there for the node to start. No other kind of call starts before the node
// has accepted the whole response.
//
// If the response breaks off, is retried or interrupted, or ends up with other
// calls, the early reads are canceled and their results are dropped, unseen. So
// they are if a callback gives the node a context that can end before the graph's,
// and that agent then starts nothing early again.
//
// # Results
//
// A tool's error fails the node, as it does without the adapter. A call that was
// rejected, skipped or timed out gets the reason as its result, for the model to
// read. So does each call of a response that was cut off. A response counts as
// that unless its finish reason is a known good one, such as "stop", "tool_calls",
// "tool_use", "end_turn" or "completed", or it has none and every call's JSON closes.
//
// Results keep to Options.Budget. Pictures that are given as data are scaled, or
// replaced by a note, so that providers take them, and an empty result becomes
// "(no output)". Output.Media is not used.
//
// A streaming tool counts as running, and keeps its locks, until its stream ends.
// The adapter reads that stream to the end even if nobody else does. Chunks are
// passed on as they come, up to a fifth of the call's equal share of the budget, and
// the rest follows as one. With Options.After, all of it waits for the hook.
// Options.Wrap cannot change chunks that have been passed on.
//
// # Pauses and interrupts
//
// A call that meets [batch.ErrPause] interrupts the node, with a [Pause] as its
// Info, and an interrupt of eino's own pauses its call. Either way the calls that
// wait for it are put off, and the others go on. Those that were put off are not
// among the interrupts that the user answers, and their tools see a first run.
//
// After the resume, no finished call runs again, even where ids repeat, though ADK
// sends the events of those with repeated ids once more. The checkpoint has the
// record of what the model had seen before this response. Reads that finished
// before the interrupt are not added to it, the budget starts afresh, and
// Binding.Resumed is not kept: a tool saves its state with tool.StatefulInterrupt.
//
// An interrupt from outside, such as ADK's CancelImmediate, starts no further
// call. Eino keeps no result of a node that it leaves behind in that way, and a
// resume runs its calls again. In an ADK response that calls a streaming tool, the
// adapter keeps those that had succeeded, other than reads, in the run's state.
package einobatch
