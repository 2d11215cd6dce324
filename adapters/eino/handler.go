package einobatch

import (
	"context"
	"sync/atomic"

	"github.com/cloudwego/eino/callbacks"
	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/schema"
)

// Handler returns the callback handler that shows the adapter the response
// which a ToolsNode or AgenticToolsNode is about to run. Give it to
// callbacks.AppendGlobalHandlers, or to one run with compose.WithCallbacks or
// adk.WithCallbacks; giving it twice does no harm. It has no effect on nodes
// that were not scheduled.
func Handler() callbacks.Handler { return handler{} }

// WithResponse returns the context for one call of a ToolsNode's Invoke or
// Stream outside a graph:
//
//	results, err := node.Invoke(einobatch.WithResponse(ctx, message), message)
func WithResponse(ctx context.Context, message *schema.Message) context.Context {
	return context.WithValue(ctx, responseKey{}, newResponse(ctx, message))
}

// A graphRun is one run of a graph.
type graphRun struct {
	ctx   context.Context
	info  *callbacks.RunInfo
	outer *graphRun
	// An interrupt from outside leaves the running node behind, with a live
	// context, and that node runs again after the resume.
	interrupted atomic.Bool
	// early is the response that the graph's model streamed last, if it is watched.
	early atomic.Pointer[earlyResponse]
}

type graphRunKey struct{}

func graphRunOf(ctx context.Context) *graphRun {
	run, _ := ctx.Value(graphRunKey{}).(*graphRun)
	return run
}

func (run *graphRun) isInterrupted() bool {
	return run != nil && (run.interrupted.Load() || run.outer.isInterrupted())
}

func (run *graphRun) earlyResponse() *earlyResponse {
	if run == nil {
		return nil
	}
	return run.early.Load()
}

type handler struct{}

func isGraph(info *callbacks.RunInfo) bool {
	return info.Component == compose.ComponentOfGraph || info.Component == compose.ComponentOfChain ||
		info.Component == compose.ComponentOfWorkflow
}

// Needed keeps eino from copying streams for this handler where it can.
func (handler) Needed(ctx context.Context, info *callbacks.RunInfo, timing callbacks.CallbackTiming) bool {
	switch {
	case info == nil:
		return false
	case isGraph(info):
		ending := timing == callbacks.TimingOnEnd || timing == callbacks.TimingOnEndWithStreamOutput
		return !ending || graphRunOf(ctx).earlyResponse() != nil
	}
	return timing == callbacks.TimingOnStart &&
		(info.Component == compose.ComponentOfToolsNode || info.Component == compose.ComponentOfAgenticToolsNode)
}

// OnStart tells by info, which is new for each run, whether it has been called already.
func (handler) OnStart(ctx context.Context, info *callbacks.RunInfo, input callbacks.CallbackInput) context.Context {
	run := graphRunOf(ctx)
	if isGraph(info) {
		if run != nil && run.info == info {
			return ctx
		}
		return context.WithValue(ctx, graphRunKey{}, &graphRun{ctx: ctx, info: info, outer: run})
	}
	if r, _ := ctx.Value(responseKey{}).(*response); r != nil && r.info == info {
		return ctx
	}
	r := newResponse(ctx, messageOf(input))
	r.info = info
	r.adopt(run.earlyResponse())
	return context.WithValue(ctx, responseKey{}, r)
}

func (h handler) OnStartWithStreamInput(ctx context.Context, info *callbacks.RunInfo, input *schema.StreamReader[callbacks.CallbackInput]) context.Context {
	input.Close()
	return h.OnStart(ctx, info, nil)
}

func (h handler) OnError(ctx context.Context, info *callbacks.RunInfo, err error) context.Context {
	_, interrupted := compose.ExtractInterruptInfo(err)
	if run := graphRunOf(ctx); run != nil && run.info == info && interrupted {
		run.interrupted.Store(true)
		go run.earlyResponse().drop() // without the adapter, the interrupt would have no tool to wait for
		return ctx
	}
	return h.OnEnd(ctx, info, nil)
}

func (handler) OnEnd(ctx context.Context, info *callbacks.RunInfo, _ callbacks.CallbackOutput) context.Context {
	if run := graphRunOf(ctx); run != nil && run.info == info {
		run.earlyResponse().drop()
	}
	return ctx
}

func (h handler) OnEndWithStreamOutput(ctx context.Context, info *callbacks.RunInfo, output *schema.StreamReader[callbacks.CallbackOutput]) context.Context {
	output.Close()
	return h.OnEnd(ctx, info, nil)
}
