package einobatch

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/cloudwego/eino/callbacks"
	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/schema"

	"github.com/toolbatch/toolbatch/batch/provider"
)

// Handler returns the callback handler that shows the adapter the response
// which a ToolsNode or AgenticToolsNode is about to run. Give it to
// callbacks.AppendGlobalHandlers, or to one run with compose.WithCallbacks or
// adk.WithCallbacks. It has no effect on nodes that were not given to [Schedule].
func Handler() callbacks.Handler { return handler{} }

// WithResponse returns the context for one call of a ToolsNode's Invoke or
// Stream outside a graph:
//
//	results, err := node.Invoke(einobatch.WithResponse(ctx, message), message)
func WithResponse(ctx context.Context, message *schema.Message) context.Context {
	r := &response{ctx: ctx, calls: pendingCalls(ctx, message), cutOff: cutOff(message)}
	return context.WithValue(ctx, responseKey{}, r)
}

// cutOff reports whether the model did not get to finish message. Eino passes
// each provider's own reason on, and none if the stream just stopped.
func cutOff(message *schema.Message) bool {
	if message == nil {
		return false
	}
	var reason string
	if message.ResponseMeta != nil {
		reason = strings.ToLower(message.ResponseMeta.FinishReason)
	}
	switch reason {
	case "":
		return slices.ContainsFunc(message.ToolCalls, func(call schema.ToolCall) bool { return provider.Unclosed(call.Function.Arguments) })
	case "length", "model_length", "max_tokens", "max_output_tokens", "model_context_window_exceeded", "content_filter", "refusal", "safety":
		return true
	}
	return false
}

// pendingCalls returns the calls that the node will run. After an interrupt it
// takes them from its checkpoint, whose type is not exported. The field names
// are part of eino's stored format.
func pendingCalls(ctx context.Context, message *schema.Message) []schema.ToolCall {
	var executed map[string]string
	var executedEnhanced map[string]*schema.ToolResult
	if _, resumed, state := compose.GetInterruptState[any](ctx); resumed {
		if saved := field[*schema.Message](state, "Input"); saved != nil {
			message = saved
			executed = field[map[string]string](state, "ExecutedTools")
			executedEnhanced = field[map[string]*schema.ToolResult](state, "ExecutedEnhancedTools")
		}
	}
	if message == nil {
		return nil
	}
	calls := make([]schema.ToolCall, 0, len(message.ToolCalls))
	for _, call := range message.ToolCalls {
		_, done := executed[call.ID]
		_, doneEnhanced := executedEnhanced[call.ID]
		if !done && !doneEnhanced {
			calls = append(calls, call)
		}
	}
	return calls
}

func field[T any](state any, name string) (value T) {
	if s := reflect.Indirect(reflect.ValueOf(state)); s.Kind() == reflect.Struct {
		if f := s.FieldByName(name); f.IsValid() {
			value, _ = reflect.TypeAssert[T](f)
		}
	}
	return value
}

// A graphRun tells whether a graph has been interrupted. An interrupt
// from outside leaves the running node behind, with a live context, and that
// node runs again after the resume.
type graphRun struct {
	outer       *graphRun
	interrupted atomic.Bool
}

type graphRunKey struct{}

func graphRunOf(ctx context.Context) *graphRun {
	run, _ := ctx.Value(graphRunKey{}).(*graphRun)
	return run
}

func (run *graphRun) isInterrupted() bool {
	return run != nil && (run.interrupted.Load() || run.outer.isInterrupted())
}

type handler struct{}

func isGraph(info *callbacks.RunInfo) bool {
	return info.Component == compose.ComponentOfGraph || info.Component == compose.ComponentOfChain ||
		info.Component == compose.ComponentOfWorkflow
}

// Needed keeps eino from copying streams for this handler where it can.
func (handler) Needed(_ context.Context, info *callbacks.RunInfo, timing callbacks.CallbackTiming) bool {
	switch {
	case info == nil:
		return false
	case isGraph(info):
		return timing != callbacks.TimingOnEnd && timing != callbacks.TimingOnEndWithStreamOutput
	}
	return timing == callbacks.TimingOnStart &&
		(info.Component == compose.ComponentOfToolsNode || info.Component == compose.ComponentOfAgenticToolsNode)
}

func (handler) OnStart(ctx context.Context, info *callbacks.RunInfo, input callbacks.CallbackInput) context.Context {
	if isGraph(info) {
		return context.WithValue(ctx, graphRunKey{}, &graphRun{outer: graphRunOf(ctx)})
	}
	message, _ := input.(*schema.Message)
	if agentic, _ := input.(*schema.AgenticMessage); agentic != nil {
		message = new(schema.Message)
		for _, block := range agentic.ContentBlocks {
			if call := block.FunctionToolCall; call != nil && block.Type == schema.ContentBlockTypeFunctionToolCall {
				function := schema.FunctionCall{Name: call.Name, Arguments: call.Arguments}
				message.ToolCalls = append(message.ToolCalls, schema.ToolCall{ID: call.CallID, Function: function})
			}
		}
	}
	return WithResponse(ctx, message)
}

func (h handler) OnStartWithStreamInput(ctx context.Context, info *callbacks.RunInfo, input *schema.StreamReader[callbacks.CallbackInput]) context.Context {
	input.Close()
	return h.OnStart(ctx, info, nil)
}

func (handler) OnError(ctx context.Context, _ *callbacks.RunInfo, err error) context.Context {
	_, interrupted := compose.ExtractInterruptInfo(err)
	if run := graphRunOf(ctx); run != nil && interrupted {
		run.interrupted.Store(true)
	}
	return ctx
}

func (handler) OnEnd(ctx context.Context, _ *callbacks.RunInfo, _ callbacks.CallbackOutput) context.Context {
	return ctx
}

func (handler) OnEndWithStreamOutput(ctx context.Context, _ *callbacks.RunInfo, output *schema.StreamReader[callbacks.CallbackOutput]) context.Context {
	output.Close()
	return ctx
}
