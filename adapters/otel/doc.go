// Package otelbatch traces a [batch.Executor] with OpenTelemetry.
//
//	exec, err := batch.New(dispatch, otelbatch.Instrument(opts, nil))
//
// Each batch that has calls gets a span named "tool_batch", under the span of
// the context that it was begun with. Below it each call gets a span named
// "execute_tool NAME", as in the GenAI semantic conventions, and the spans that
// a tool starts from its context nest under that one.
//
// A call's span covers the tool's run, and is an instant if the tool never ran.
// Each [batch.Ask] of the tool is a span "wait_prompt" below it. A call that pauses
// is no error. Progress is not recorded.
//
// # Attributes
//
// A batch's span has toolbatch.batch.calls and toolbatch.batch.failures. Its error.type is
// "broken_response" if the response broke off, and "journal" if the journal failed.
//
// A call's span has these, with the names of version 1.41.0 of the conventions:
//
//	gen_ai.operation.name    "execute_tool"
//	gen_ai.tool.type         "function"
//	gen_ai.tool.name         from the call, cut at 256 bytes
//	gen_ai.tool.call.id      likewise
//	error.type               "panic", or the status of a call that failed or did not run
//	toolbatch.call.index     its place in the batch, from 0
//	toolbatch.call.kind      the [batch.Kind] by which it was scheduled
//	toolbatch.call.barrier   why it is a barrier: "unknown tool" or "a path is missing"
//	toolbatch.call.status    its [batch.Status]
//	toolbatch.call.restored  true if it ran before [batch.Executor.Resume], and not again
//	toolbatch.wait.duration  seconds from its arrival to its start
//	toolbatch.wait.causes    why it waited, longest first
//	toolbatch.wait.calls     the indexes of up to 32 calls that it waited for
//
// A cause is a [batch.Cause], or else "preparation". That is time spent on paths and in
// Options.Before, for this call or earlier ones.
//
// # Content
//
// Arguments, results, paths and the text of errors may be private, and are left
// out unless [Options].RecordContent is set. It adds:
//
//	gen_ai.tool.call.arguments  the arguments as JSON text, after Options.Before
//	gen_ai.tool.call.result     the whole text of a call that succeeded
//	toolbatch.call.barrier      any other reason, since it may quote the arguments
//	toolbatch.wait.path         the path or resource that the call waited for
//	the status description      the error's text
package otelbatch
