package preflight

import "context"

// A Sink is one agent's prompt. [Transcript] is a ready-made Sink.
//
// Update receives the instructions for each allowed file call before that call
// runs: for a batch, one at a time and in source order. It must be quick, and
// safe for concurrent use if the agent runs batches or direct calls side by
// side. It should drop no rules because a [Instructions.Partial] update lacks
// them. Two agents must not share a Sink.
type Sink interface {
	Update(*Instructions)
}

type sinkKey struct{}

// WithSink returns a context whose file calls update sink.
// A nil sink hides the one that ctx carries.
func WithSink(ctx context.Context, sink Sink) context.Context {
	return context.WithValue(ctx, sinkKey{}, sink)
}

// SinkOf returns the sink that ctx carries, or nil.
func SinkOf(ctx context.Context) Sink {
	sink, _ := ctx.Value(sinkKey{}).(Sink)
	return sink
}
