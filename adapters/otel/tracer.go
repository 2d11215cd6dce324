package otelbatch

import (
	"context"
	"sync"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/trace"

	"github.com/toolbatch/toolbatch/batch"
)

const scopeName = "github.com/toolbatch/toolbatch/adapters/otel"

// Options configure [Instrument]. Nil and the zero value are the defaults.
type Options struct {
	// TracerProvider makes the spans. The default is the global one.
	TracerProvider trace.TracerProvider
	// RecordContent adds each call's arguments, the text of its result or error,
	// the path that it waited for, and any reason for a barrier. Use the provider's
	// span limits to bound their size.
	RecordContent bool
}

// Instrument returns a copy of base that traces every executor made from it.
// base and opts may be nil.
//
// The copy has its own OnEvent and Wrap, which call those of base. They work as a
// pair, so set yours before Instrument, and replace neither afterwards. Spans
// have ended by the time that [batch.Batch.Finish] returns.
func Instrument(base *batch.Options, opts *Options) *batch.Options {
	var host batch.Options
	if base != nil {
		host = *base
	}
	if opts == nil {
		opts = new(Options)
	}
	provider := opts.TracerProvider
	if provider == nil {
		provider = otel.GetTracerProvider()
	}
	t := &tracer{spans: provider.Tracer(scopeName), content: opts.RecordContent, batches: map[uint64]*batchTrace{}}

	traced := host
	traced.OnEvent = func(e batch.Event) {
		t.handle(e)
		if host.OnEvent != nil {
			host.OnEvent(e)
		}
	}
	traced.Wrap = func(dispatch batch.Dispatcher) batch.Dispatcher {
		if host.Wrap != nil {
			dispatch = host.Wrap(dispatch)
		}
		return func(ctx context.Context, call batch.Call) (batch.Output, error) {
			return dispatch(t.enter(ctx, call), call)
		}
	}
	return &traced
}

// A tracer hears of a call twice: from its events, which come late, and from its
// dispatcher, which needs the span at once. Whichever is first starts the spans,
// and the events end them.
type tracer struct {
	spans   trace.Tracer
	content bool

	mu      sync.Mutex
	batches map[uint64]*batchTrace
}

type batchTrace struct {
	mu         sync.Mutex
	began      time.Time
	span       trace.Span // nil until there is a call
	calls      map[int]*callTrace
	count      int
	failed     int
	journalErr error
}

type callTrace struct {
	span     trace.Span // nil until the call runs or finishes
	prompt   trace.Span // nil unless the call is in batch.Ask
	prepared bool
	waits    waits
}

// lock returns the locked trace of a batch, which began at the latest at now.
func (t *tracer) lock(id uint64, now time.Time) *batchTrace {
	t.mu.Lock()
	b := t.batches[id]
	if b == nil {
		b = &batchTrace{began: now, calls: map[int]*callTrace{}}
		t.batches[id] = b
	}
	t.mu.Unlock()
	b.mu.Lock()
	return b
}

// call returns the trace of a call. ctx has the batch's parent span.
func (t *tracer) call(ctx context.Context, b *batchTrace, index int) *callTrace {
	if b.span == nil {
		_, b.span = t.spans.Start(ctx, "tool_batch", trace.WithTimestamp(b.began))
	}
	if b.calls[index] == nil {
		b.calls[index] = new(callTrace)
	}
	return b.calls[index]
}

func (t *tracer) callSpan(ctx context.Context, b *batchTrace, index int, call batch.Call, now time.Time) trace.Span {
	c := t.call(ctx, b, index)
	if c.span == nil {
		c.span = t.startCall(trace.ContextWithSpan(ctx, b.span), index, call, now)
	}
	return c.span
}

// enter returns the context for a tool.
func (t *tracer) enter(ctx context.Context, call batch.Call) context.Context {
	binding, ok := batch.Bound(ctx, call)
	if !ok {
		return ctx
	}
	now := time.Now()
	b := t.lock(binding.Batch, now)
	defer b.mu.Unlock()
	return trace.ContextWithSpan(ctx, t.callSpan(ctx, b, binding.Index, call, now))
}

func (t *tracer) handle(e batch.Event) {
	// EventSettled may follow the batch's end, and would then make its trace anew.
	if e.Type == batch.EventSettled || e.Type == batch.EventProgress {
		return
	}
	b := t.lock(e.Batch, e.Time)
	defer b.mu.Unlock()
	switch e.Type {
	case batch.EventAdded, batch.EventPreparing, batch.EventWaiting, batch.EventRunning, batch.EventFinished:
		t.handleCall(b, e)
	case batch.EventWarning:
		if e.Index < 0 {
			b.journalErr = e.Err
		}
	case batch.EventComplete:
		if e.Err != nil && b.span != nil {
			t.fail(b.span, "broken_response", e.Err)
		}
	case batch.EventEnd:
		t.mu.Lock()
		delete(t.batches, e.Batch)
		t.mu.Unlock()
		if b.span != nil {
			if b.journalErr != nil {
				t.fail(b.span, "journal", b.journalErr)
			}
			b.span.SetAttributes(keyCalls.Int(b.count), keyFailures.Int(b.failed))
			b.span.End(trace.WithTimestamp(e.Time))
		}
	}
}

func (t *tracer) handleCall(b *batchTrace, e batch.Event) {
	c := t.call(e.Context, b, e.Index)
	c.prepared = c.prepared || e.Type == batch.EventPreparing
	c.waits.note(e)
	if c.waits.over {
		t.callSpan(e.Context, b, e.Index, e.Call, e.Time) // a call that a hook answers never enters the dispatcher
	}
	t.notePrompt(c, e)
	if e.Type != batch.EventFinished {
		return
	}
	t.endCall(c, e)
	b.count++
	if e.Result.Err != nil && e.Result.Status != batch.StatusPaused {
		b.failed++
	}
}
