package workload

import (
	"context"
	"iter"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
)

const good = `{"calls":[{"name":"Read","args":{},"ready_ms":0,"run_ms":5},{"name":"Grep","args":{},"ready_ms":9,"run_ms":7}]}`

func TestBadLineIsNamed(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{`]}`, `]} x`, "one object"},
		{`"calls"`, `"cals"`, `"calls" is missing`},
		{`"name":"Grep",`, ``, `call #1: "name" is missing`},
		{`"args":{}`, `"args":"{}"`, `call #0: "args"`},
		{`"run_ms":7`, `"run":7`, `call #1: "run_ms" is missing`},
		{`"run_ms":7`, `"run_ms":-7`, "negative"},
		{`"run_ms":7`, `"run_ms":1e300`, "over a week"},
		{`"ready_ms":0`, `"ready_ms":10`, "less than"},
	} {
		_, err := Parse(strings.NewReader(good + "\n\n" + strings.Replace(good, c.old, c.new, 1)))
		assert.ErrorContains(t, err, "line 3: ")
		assert.ErrorContains(t, err, c.want)
	}
	_, err := Parse(strings.NewReader("\n"))
	assert.ErrorContains(t, err, "no responses")
}

func TestWindowsFileReadsTheSame(t *testing.T) {
	want, err := Parse(strings.NewReader(good))
	require.NoError(t, err)
	got, err := Parse(strings.NewReader("\ufeff" + good + "\r\n"))
	require.NoError(t, err)
	assert.Equal(t, want, got)
}

func TestZeroWaitDoesNotEraseTheGeometricMean(t *testing.T) {
	const ms = time.Millisecond
	s := Summarize([]time.Duration{1000 * ms, 0, 10 * ms, 10_000 * ms})
	assert.InDelta(t, 100, s.GeometricMean, 1e-9)
	assert.Equal(t, Summary{s.GeometricMean, 505, 2752.5, 1}, s)
}

func TestSchedulerThatDropsACallGetsNoFigure(t *testing.T) {
	idle := Scheduler{"idle", func(context.Context, []string, iter.Seq[batch.Call], batch.Dispatcher) error { return nil }}
	_, err := idle.Wait(t.Context(), Response{Calls: make([]Call, 1)})
	assert.ErrorContains(t, err, "call #0 ran 0 times")
}

func FuzzParsedTimesAreUsable(f *testing.F) {
	f.Add(good)
	f.Fuzz(func(t *testing.T, file string) {
		responses, _ := Parse(strings.NewReader(file))
		for _, r := range responses {
			require.NotEmpty(t, r.Calls)
			var last time.Duration
			for _, call := range r.Calls {
				require.True(t, call.Run >= 0 && call.Ready >= last)
				last = call.Ready
			}
		}
	})
}
