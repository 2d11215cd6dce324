package otelbatch

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0" // the last version with the GenAI names
	"go.opentelemetry.io/otel/trace"

	"github.com/toolbatch/toolbatch/batch"
)

// The attributes for which the conventions have no name.
const (
	keyCalls      = attribute.Key("toolbatch.batch.calls")
	keyFailures   = attribute.Key("toolbatch.batch.failures")
	keyIndex      = attribute.Key("toolbatch.call.index")
	keyKind       = attribute.Key("toolbatch.call.kind")
	keyBarrier    = attribute.Key("toolbatch.call.barrier")
	keyRestored   = attribute.Key("toolbatch.call.restored")
	keyStatus     = attribute.Key("toolbatch.call.status")
	keyWait       = attribute.Key("toolbatch.wait.duration")
	keyWaitCauses = attribute.Key("toolbatch.wait.causes")
	keyWaitCalls  = attribute.Key("toolbatch.wait.calls")
	keyWaitPath   = attribute.Key("toolbatch.wait.path")
)

// maxLabel bounds a name or an id, which a model wrote.
const maxLabel = 256

func (t *tracer) startCall(ctx context.Context, index int, call batch.Call, now time.Time) trace.Span {
	name := label(call.Name)
	attributes := append(make([]attribute.KeyValue, 0, 5),
		semconv.GenAIOperationNameExecuteTool, semconv.GenAIToolName(name), semconv.GenAIToolType("function"), keyIndex.Int(index))
	if call.ID != "" {
		attributes = append(attributes, semconv.GenAIToolCallID(label(call.ID)))
	}
	_, span := t.spans.Start(ctx, strings.TrimSpace("execute_tool "+name),
		trace.WithSpanKind(trace.SpanKindInternal), trace.WithTimestamp(now), trace.WithAttributes(attributes...))
	return span
}

func (t *tracer) endCall(c *callTrace, e batch.Event) {
	span := c.span
	defer span.End(trace.WithTimestamp(e.Time))
	if !span.IsRecording() {
		return
	}
	result := e.Result
	span.SetAttributes(keyStatus.String(result.Status.String()))
	// Only a journal can say that a call started which was never prepared.
	if !c.prepared && (result.Status.Ran() || result.Status == batch.StatusAbandoned) {
		span.SetAttributes(keyRestored.Bool(true))
	} else {
		span.SetAttributes(keyKind.String(e.Access.Kind.String()))
		span.SetAttributes(c.waits.attributes(t.content)...)
	}
	if why := e.Access.Why; e.Access.Kind == batch.KindBarrier && why != "" && (t.content || quotesNothing(why)) {
		span.SetAttributes(keyBarrier.String(text(why)))
	}
	if t.content {
		span.SetAttributes(semconv.GenAIToolCallArgumentsKey.String(text(string(result.Call.Args))))
	}
	switch _, panicked := errors.AsType[*batch.PanicError](result.Err); {
	case result.Status == batch.StatusPaused:
	case panicked:
		t.fail(span, "panic", result.Err)
	case result.Err != nil:
		t.fail(span, result.Status.String(), result.Err)
	case t.content:
		span.SetAttributes(semconv.GenAIToolCallResultKey.String(text(result.Output.Text)))
	}
}

// quotesNothing reports whether why is one of the executor's own fixed reasons for a barrier.
func quotesNothing(why string) bool { return why == "unknown tool" || why == "a path is missing" }

// notePrompt ends the span of a call's open prompt, and starts one if e begins a prompt.
func (t *tracer) notePrompt(c *callTrace, e batch.Event) {
	if c.prompt != nil {
		c.prompt.End(trace.WithTimestamp(e.Time))
		c.prompt = nil
	}
	// Before the call runs, such a wait is one among its causes.
	if c.waits.over && slices.ContainsFunc(e.Waits, func(w batch.Wait) bool { return w.Cause == batch.CausePrompt }) {
		_, c.prompt = t.spans.Start(trace.ContextWithSpan(e.Context, c.span), "wait_prompt", trace.WithTimestamp(e.Time))
	}
}

// fail leaves out the error's text by default, since it often quotes the arguments.
func (t *tracer) fail(span trace.Span, errorType string, err error) {
	description := ""
	if t.content {
		description = text(err.Error())
	}
	span.SetAttributes(semconv.ErrorTypeKey.String(errorType))
	span.SetStatus(codes.Error, description)
}

func label(s string) string { return text(s[:min(len(s), maxLabel)]) }

// text makes s valid UTF-8, which OTLP's strings must be.
func text(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }
