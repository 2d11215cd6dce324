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
// Its attributes say how long the call waited before that, and why.
//
// Arguments, results, paths and the text of errors may be private, and are left
// out unless [Options].RecordContent is set.
package otelbatch
