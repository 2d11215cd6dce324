package otelbatch_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"
	"go.uber.org/goleak"

	otelbatch "github.com/toolbatch/toolbatch/adapters/otel"
	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/pathlock"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type rig struct {
	*batch.Executor
	t        *testing.T
	recorder *tracetest.SpanRecorder
	tracer   trace.Tracer
}

// newRig's tools take 20 ms in a span of their own, and then do what their name says.
func newRig(t *testing.T, base batch.Options, content bool) *rig {
	r := &rig{t: t, recorder: tracetest.NewSpanRecorder()}
	provider := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(r.recorder))
	r.tracer = provider.Tracer("test")
	base.Root, base.Policy, base.Locker = t.TempDir(), batch.Paths, new(pathlock.PathMutex)
	dispatch := func(ctx context.Context, call batch.Call) (batch.Output, error) {
		_, span := r.tracer.Start(ctx, "inside "+call.ID)
		time.Sleep(20 * time.Millisecond)
		span.End()
		switch call.Name {
		case "fail":
			return batch.Output{}, errors.New("secret error")
		case "panic":
			panic("secret panic")
		case "ask", "pause":
			batch.Progress(ctx, "secret progress")
			defer time.Sleep(20 * time.Millisecond)
			return batch.Output{}, batch.Ask(ctx, func(context.Context) error {
				time.Sleep(time.Minute)
				return map[string]error{"pause": batch.ErrPause}[call.Name]
			})
		case "Task":
			r.Run(ctx, []batch.Call{file("child", "Read", "a")})
			time.AfterFunc(time.Second, batch.Started(ctx))
		}
		return batch.Output{Text: "secret result"}, nil
	}
	var err error
	r.Executor, err = batch.New(dispatch, otelbatch.Instrument(&base, &otelbatch.Options{TracerProvider: provider, RecordContent: content}))
	require.NoError(t, err)
	t.Cleanup(func() { assert.Len(t, r.recorder.Ended(), len(r.recorder.Started()), "every span ends") })
	return r
}

func file(id, name, path string) batch.Call {
	return batch.Call{ID: id, Name: name, Args: fmt.Appendf(nil, `{"path":%q}`, path)}
}

// span returns the one ended span with the given name or call id.
func (r *rig) span(key string) sdktrace.ReadOnlySpan {
	var found []sdktrace.ReadOnlySpan
	for _, span := range r.recorder.Ended() {
		if span.Name() == key || attributes(span)["gen_ai.tool.call.id"] == key {
			found = append(found, span)
		}
	}
	require.Len(r.t, found, 1, key)
	return found[0]
}

func attributes(span sdktrace.ReadOnlySpan) map[attribute.Key]any {
	values := map[attribute.Key]any{}
	for _, kv := range span.Attributes() {
		values[kv.Key] = kv.Value.AsInterface()
	}
	return values
}

func duration(span sdktrace.ReadOnlySpan) time.Duration { return span.EndTime().Sub(span.StartTime()) }

func TestCallSpanHasTheConventionsAndTheWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, batch.Options{}, false)
		r.Run(t.Context(), []batch.Call{file("1", "Edit", "a"), file("2", "Read", "a")})

		span := r.span("2")
		assert.Equal(t, "execute_tool Read", span.Name())
		assert.Equal(t, trace.SpanKindInternal, span.SpanKind())
		assert.Equal(t, codes.Unset, span.Status().Code)
		assert.Equal(t, map[attribute.Key]any{
			"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "Read", "gen_ai.tool.type": "function", "gen_ai.tool.call.id": "2",
			"toolbatch.call.index": int64(1), "toolbatch.call.kind": "read", "toolbatch.call.status": "succeeded",
			"toolbatch.wait.duration": 0.02, "toolbatch.wait.causes": []string{"path"}, "toolbatch.wait.calls": []int64{0},
		}, attributes(span))
		assert.Equal(t, 20*time.Millisecond, duration(span))
		assert.Equal(t, 40*time.Millisecond, duration(r.span("tool_batch")))
	})
}

func TestCausesAreOrderedByTimeSpent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, batch.Options{Limit: 1, Before: func(_ context.Context, call *batch.Call) error {
			if call.ID == "2" {
				time.Sleep(5 * time.Millisecond)
			}
			return nil
		}}, false)
		r.Run(t.Context(), []batch.Call{file("1", "Read", "a"), file("2", "Read", "b")})
		assert.Equal(t, []string{"slot", "preparation"}, attributes(r.span("2"))["toolbatch.wait.causes"])
	})
}

func TestSpansNestEvenWhenEventsLag(t *testing.T) {
	for _, lag := range []time.Duration{0, time.Second} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, batch.Options{OnEvent: func(batch.Event) { time.Sleep(lag) }}, false)
			ctx, turn := r.tracer.Start(t.Context(), "turn")
			start := time.Now()
			go r.Begin(ctx).Finish(nil) // holds up the queue, and has no span
			r.Run(ctx, []batch.Call{file("1", "Read", "a")})
			turn.End()

			for child, parent := range map[string]string{"inside 1": "1", "1": "tool_batch", "tool_batch": "turn"} {
				assert.Equal(t, r.span(parent).SpanContext(), r.span(child).Parent(), child)
			}
			assert.Equal(t, start.Add(20*time.Millisecond), r.span("1").EndTime())
		})
	}
}

func TestNestedBatchIsUnderItsCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, batch.Options{}, false)
		r.Run(t.Context(), []batch.Call{{ID: "task", Name: "Task"}})
		time.Sleep(time.Minute) // for the delegate to settle

		parents := map[trace.SpanID]trace.SpanID{}
		for _, span := range r.recorder.Ended() {
			parents[span.SpanContext().SpanID()] = span.Parent().SpanID()
		}
		assert.Equal(t, r.span("task").SpanContext().SpanID(), parents[r.span("child").Parent().SpanID()])
	})
}

func TestContentIsRecordedOnlyOnRequest(t *testing.T) {
	calls := []batch.Call{file("1", "Edit", "secret"), file("2", "Read", "secret"), {ID: "3", Name: "fail"}, {ID: "4", Name: "panic"}}
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, batch.Options{}, false)
		r.Run(t.Context(), calls)
		require.Len(t, r.recorder.Ended(), 9)
		for _, span := range r.recorder.Ended() {
			assert.NotContains(t, fmt.Sprint(span.Name(), attributes(span), span.Status(), span.Events()), "secret")
		}

		r = newRig(t, batch.Options{}, true)
		r.Run(t.Context(), calls)
		read := attributes(r.span("2"))
		assert.Equal(t, `{"path":"secret"}`, read["gen_ai.tool.call.arguments"])
		assert.Equal(t, "secret result", read["gen_ai.tool.call.result"])
		assert.Contains(t, read["toolbatch.wait.path"], "secret")
		assert.Equal(t, "secret error", r.span("3").Status().Description)
	})
}

func TestEveryCallHasASpanThatSaysHowItEnded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, batch.Options{Before: func(ctx context.Context, call *batch.Call) error {
			if call.ID != "rejected" {
				return nil
			}
			batch.Stop(ctx, nil)
			return errors.New("no")
		}}, false)
		calls := []batch.Call{{ID: "failed", Name: "fail"}, {ID: "panic", Name: "panic"}, {ID: "rejected"}, {ID: "skipped"}}
		r.Run(t.Context(), calls)
		for _, call := range calls {
			assert.Equal(t, call.ID, attributes(r.span(call.ID))["error.type"])
			assert.Equal(t, codes.Error, r.span(call.ID).Status().Code)
		}
		assert.Zero(t, duration(r.span("skipped")))
		assert.Equal(t, map[attribute.Key]any{"toolbatch.batch.calls": int64(4), "toolbatch.batch.failures": int64(4)}, attributes(r.span("tool_batch")))
	})
}

func TestAbandonedCallEndsItsSpan(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, batch.Options{Grace: time.Millisecond}, false)
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		r.Run(ctx, []batch.Call{{ID: "1", Name: "slow"}})
		assert.Equal(t, "abandoned", attributes(r.span("1"))["error.type"])
		time.Sleep(time.Second)
	})
}

func TestBrokenResponseFailsTheBatchSpan(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, batch.Options{}, false)
		b := r.Begin(t.Context())
		b.Add(file("1", "Edit", "a"))
		time.Sleep(time.Second)
		b.Finish(errors.New("dropped"))
		assert.Equal(t, "broken_response", attributes(r.span("tool_batch"))["error.type"])
		assert.Equal(t, []string{"response"}, attributes(r.span("1"))["toolbatch.wait.causes"])
	})
}

func TestRepeatedIDsAndConcurrentBatchesKeepTheirSpans(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, batch.Options{}, false)
		var runs sync.WaitGroup
		for range 20 {
			runs.Go(func() { r.Run(t.Context(), []batch.Call{file("", "Read", "a"), file("", "Read", "a")}) })
		}
		runs.Wait()
		children := map[trace.SpanID]int{}
		for _, span := range r.recorder.Ended() {
			children[span.Parent().SpanID()]++
		}
		require.Len(t, r.recorder.Ended(), 100)
		for _, span := range r.recorder.Ended() {
			assert.Equal(t, map[string]int{"tool_batch": 2, "execute_tool Read": 1}[span.Name()], children[span.SpanContext().SpanID()])
		}
	})
}

func TestHostsWrapRunsInsideTheSpan(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var seen trace.SpanContext
		r := newRig(t, batch.Options{Wrap: func(next batch.Dispatcher) batch.Dispatcher {
			return func(ctx context.Context, call batch.Call) (batch.Output, error) {
				seen = trace.SpanContextFromContext(ctx)
				return next(ctx, call)
			}
		}}, false)
		r.Run(t.Context(), []batch.Call{{ID: "1"}})
		assert.Equal(t, r.span("1").SpanContext(), seen)
	})
}

func TestAModelsNameIsBoundedAndValid(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, batch.Options{}, false)
		r.Run(t.Context(), []batch.Call{{ID: "1", Name: "\xff" + strings.Repeat("é", 1<<20)}})
		assert.Less(t, len(r.span("1").Name()), 300)
		assert.True(t, utf8.ValidString(r.span("1").Name()))
	})
}
