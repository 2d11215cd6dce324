// Package einobatch gives eino's ToolsNode the order and locks of package
// batch. The graph, the agent, the tools and the middlewares stay eino's.
//
// It takes two steps. [Handler] shows the adapter each response, and [Schedule]
// changes the config of a ToolsNode, a ReAct agent or an ADK agent:
//
//	callbacks.AppendGlobalHandlers(einobatch.Handler()) // once, in main
//
//	err := einobatch.Schedule(&config.ToolsConfig, &batch.Options{
//		Policy: batch.Paths,
//		Tools:  map[string]batch.Tool{"view": batch.Reads("path"), "edit": batch.Writes("path")},
//	})
//	agent, err := react.NewAgent(ctx, config)
//
// A ToolsNode that is called outside a graph gets no callbacks, so its caller
// uses [WithResponse] in place of the handler.
//
// # Results
//
// A tool's error fails the node, as it does without the adapter. A call that
// was rejected or skipped gets the reason as its result, for the model to read.
// So does each call of a response that was cut off: none of them runs.
//
// A streaming tool counts as running, and keeps its locks, until its stream
// ends. The adapter reads that stream to the end even if nobody else does.
//
// # Interrupts
//
// When a tool or Options.Before interrupts, the later calls that have not
// started are put off, and run in their order after the resume. Otherwise eino
// would keep the result of a read that overtook the interrupted write.
package einobatch
