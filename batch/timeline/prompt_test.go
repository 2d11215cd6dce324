package timeline_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/timeline"
)

// asks runs calls that take 40 ms before and after a prompt of 80 ms, which only an Edit has.
func asks(answer error) batch.Dispatcher {
	return func(ctx context.Context, c batch.Call) (batch.Output, error) {
		time.Sleep(40 * ms)
		batch.Progress(ctx, "halfway")
		defer time.Sleep(40 * ms)
		if c.Name != "Edit" {
			return batch.Output{}, nil
		}
		return batch.Output{}, batch.Ask(ctx, func(context.Context) error {
			time.Sleep(80 * ms)
			return answer
		})
	}
}

func TestPromptsResourcesAndTheReasonsForBarriersAreShown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var rec timeline.Recorder
		tools := batch.DefaultTools()
		tools["todos"] = batch.Apart(batch.KindWrite, "/ws/src/todos")
		newExecutor(t, rec.Record, asks(nil), batch.Options{Tools: tools}).Run(t.Context(),
			[]batch.Call{call("Edit", "src/a"), {Name: "todos"}, {Name: "todos"}, {Name: "Write"}, {Name: "deploy"}})
		assert.Equal(t, `0                            320ms
|================================| batch 1: 5 calls         tool wait 320ms
|████????????████                |  #0 Edit a               ran 80ms; prompt 80ms
|████████                        |  #1 todos /ws/src/todos  ran 80ms
|--------████████                |  #2 todos /ws/src/todos  ran 80ms; waited 80ms for #1 (resource)
|----------------████████        |  #3 Write                ran 80ms; barrier: a path is missing; waited 160ms for #0 (segment)
|------------------------████████|  #4 deploy               ran 80ms; barrier: unknown tool; waited 240ms for #3 (kind)
- waiting  ? prompt  █ running  = tool wait
`, rec.Timeline().String())
		_, classes := svgText(t, rec.Timeline())
		assert.Equal(t, 2, classes["ask"], "with its legend")
	})
}

func TestAPauseIsNoFailureAndAResumedBatchSaysWhatItDidNotRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var rec timeline.Recorder
		var journal bytes.Buffer
		b := newExecutor(t, rec.Record, asks(batch.ErrPause), batch.Options{}).Begin(t.Context())
		b.Journal(&journal)
		b.Add(call("Read", "a"))
		b.Add(call("Edit", "a"))
		b.Finish(nil)
		assert.Contains(t, rec.Timeline().String(), "paused; ran 80ms; prompt 80ms")
		_, classes := svgText(t, rec.Timeline())
		assert.Zero(t, classes["fail"]+classes["alarm"])

		rec.Reset()
		b, err := newExecutor(t, rec.Record, asks(nil), batch.Options{}).Resume(t.Context(), &journal)
		require.NoError(t, err)
		b.Finish(nil)
		assert.Regexp(t, "#0 Read +from the journal\n.*#1 Edit a +ran 80ms; prompt 80ms\n", rec.Timeline().String())
	})
}

func TestAJournalThatFailsIsNotedOnItsBatch(t *testing.T) {
	var rec timeline.Recorder
	reader, journal := io.Pipe()
	reader.CloseWithError(errors.New("disk full"))
	b := newExecutor(t, rec.Record, sleeps(0), batch.Options{}).Begin(t.Context())
	b.Journal(journal)
	b.Add(call("Edit", "a"))
	b.Finish(nil)
	assert.Regexp(t, "batch 1: 1 call +the journal failed", rec.Timeline().String())
	assert.NotContains(t, rec.Timeline().String(), "instruction")
}
