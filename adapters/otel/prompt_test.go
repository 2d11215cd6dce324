package otelbatch_test

import (
	"bytes"
	"context"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/codes"

	"github.com/toolbatch/toolbatch/batch"
)

func TestAPromptIsASpanUnderItsCall(t *testing.T) {
	for _, lag := range []time.Duration{0, time.Hour} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, batch.Options{OnEvent: func(batch.Event) { time.Sleep(lag) }}, false)
			r.Run(t.Context(), []batch.Call{{ID: "1", Name: "ask"}})
			call, prompt := r.span("1"), r.span("wait_prompt")
			assert.Equal(t, call.SpanContext(), prompt.Parent())
			assert.Equal(t, call.StartTime().Add(20*time.Millisecond), prompt.StartTime())
			assert.Equal(t, time.Minute, duration(prompt))
			assert.Equal(t, time.Minute+40*time.Millisecond, duration(call))
		})
	}
}

func TestThePromptOfAnAbandonedCallEndsWithIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, batch.Options{}, false)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		r.Run(ctx, []batch.Call{{ID: "1", Name: "ask"}})
		time.Sleep(time.Hour)
		assert.Equal(t, r.span("1").EndTime(), r.span("wait_prompt").EndTime())
	})
}

func TestAReasonThatQuotesTheArgumentsIsContent(t *testing.T) {
	calls := []batch.Call{{ID: "unknown", Name: "deploy"}, {ID: "pathless", Name: "Edit"}, file("lost", "Edit", "secret/../a")}
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, batch.Options{}, false)
		r.Run(t.Context(), calls)
		assert.Equal(t, "unknown tool", attributes(r.span("unknown"))["toolbatch.call.barrier"])
		assert.Equal(t, "a path is missing", attributes(r.span("pathless"))["toolbatch.call.barrier"])
		assert.Nil(t, attributes(r.span("lost"))["toolbatch.call.barrier"])

		r = newRig(t, batch.Options{}, true)
		r.Run(t.Context(), calls)
		assert.Contains(t, attributes(r.span("lost"))["toolbatch.call.barrier"], "secret/../a")
	})
}

func TestAWaitForAResourceNamesIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, batch.Options{Tools: map[string]batch.Tool{"todos": batch.Apart(batch.KindWrite, "list")}}, true)
		r.Run(t.Context(), []batch.Call{{ID: "1", Name: "todos"}, {ID: "2", Name: "todos"}})
		assert.Equal(t, []string{"resource"}, attributes(r.span("2"))["toolbatch.wait.causes"])
		assert.Equal(t, "list", attributes(r.span("2"))["toolbatch.wait.path"])
	})
}

func TestAPauseIsNoErrorAndARestoredCallIsMarked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, batch.Options{}, false)
		var journal bytes.Buffer
		b := r.Begin(t.Context())
		b.Journal(&journal)
		b.Add(file("1", "Edit", "a"))
		b.Add(batch.Call{ID: "2", Name: "pause"})
		b.Finish(nil)
		assert.Equal(t, "paused", attributes(r.span("2"))["toolbatch.call.status"])
		assert.Equal(t, codes.Unset, r.span("2").Status().Code)
		assert.Equal(t, int64(0), attributes(r.span("tool_batch"))["toolbatch.batch.failures"])

		r.recorder.Reset()
		b, err := r.Resume(t.Context(), &journal)
		require.NoError(t, err)
		b.Finish(nil)
		assert.Equal(t, true, attributes(r.span("1"))["toolbatch.call.restored"])
		assert.Nil(t, attributes(r.span("1"))["toolbatch.call.kind"])
		assert.Nil(t, attributes(r.span("2"))["toolbatch.call.restored"])
	})
}

func TestAJournalThatFailsFailsTheBatchSpan(t *testing.T) {
	r := newRig(t, batch.Options{}, false)
	reader, journal := io.Pipe()
	reader.Close()
	b := r.Begin(t.Context())
	b.Journal(journal)
	b.Add(file("1", "Edit", "a"))
	b.Finish(nil)
	assert.Equal(t, "journal", attributes(r.span("tool_batch"))["error.type"])
}

func TestACallThatAHookAnswersHasItsDuration(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, batch.Options{Before: func(ctx context.Context, _ *batch.Call) error {
			batch.Intercept(ctx, func(context.Context, batch.Call, batch.Dispatcher) (batch.Output, error) {
				time.Sleep(time.Second)
				return batch.Output{}, nil
			})
			return nil
		}}, false)
		r.Run(t.Context(), []batch.Call{{ID: "1"}})
		assert.Equal(t, time.Second, duration(r.span("1")))
	})
}
