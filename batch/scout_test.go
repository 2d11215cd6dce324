package batch_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/toolbatch/toolbatch/batch"
)

// failingTools adds tools that are declared and then fail their check, and one that cannot be declared.
func failingTools() map[string]batch.Tool {
	tools := hostTools()
	for name, like := range map[string]batch.Tool{"badRead": tools["Read"], "badTodos": tools["todos"]} {
		tools[name] = func(call batch.Call) (batch.Access, error) {
			access, err := like(call)
			access.Check = func(batch.Access) error { return errDenied }
			return access, err
		}
	}
	tools["invalid"] = func(batch.Call) (batch.Access, error) { return batch.Access{}, errors.New("bad arguments") }
	return tools
}

// The first call is a command. If the others arrive while it runs, the second is parked behind it.
func TestPassingAParkedCallChangesNoStatus(t *testing.T) {
	for _, test := range []struct {
		tools string
		skip  bool
		first error
		want  []string
	}{
		{"make badRead fetch", true, nil, []string{"succeeded", "rejected", "succeeded"}},
		{"make Read badTodos list fetch", true, nil, []string{"succeeded", "succeeded", "rejected", "skipped", "succeeded"}},
		{"make Read invalid fetch", true, nil, []string{"succeeded", "succeeded", "rejected", "skipped"}},
		{"make Read badTodos", false, batch.ErrPause, []string{"paused", "paused", "rejected"}},
	} {
		for _, gap := range []time.Duration{0, time.Minute} {
			inBubble(t, func(t *testing.T, r *rig) {
				r.On("0").Takes(time.Second).Fail(test.first)
				b := r.executor(batch.Options{Tools: failingTools(), SkipAfterFailure: test.skip, EagerEffects: true}).Begin(t.Context())
				for _, call := range named(test.tools) {
					b.Add(call)
					time.Sleep(gap)
				}
				assert.Equal(t, test.want, statuses(b.Finish(nil)), "%s, %v apart", test.tools, gap)
			})
		}
	}
}

func TestNothingApartPassesAnUnknownToolThatIsParked(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.timed(batch.Options{Tools: hostTools()}, named("make unknown fetch")...)
		r.InOrder("0", "1", "2")
	})
}

func TestACallThatArrivesLaterPassesAParkedOne(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.On("0").Takes(time.Hour)
		b := r.executor(batch.Options{Tools: hostTools(), EagerEffects: true}).Begin(t.Context())
		for _, call := range named("make Read fetch") {
			b.Add(call)
			synctest.Wait()
		}
		time.Sleep(time.Second)
		b.Finish(nil)
		r.Overlapped("0", "2")
	})
}

func TestAControlPassesOnlyCallsThatHaveNotStarted(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.settlesAfter("0", time.Hour)
		r.On("1").Takes(time.Minute)
		r.run(batch.Options{}, named("Task Task Read TaskStop")...)
		r.InOrder("1", "3", "2")
	})
}

func TestAControlDoesNotPassAfterAPause(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.settlesAfter("0", time.Second)
		results := r.run(batch.Options{Before: answering("1", batch.ErrPause)}, named("Task Task Read TaskStop")...)
		assert.Equal(t, []string{"succeeded", "paused", "paused", "paused"}, statuses(results))
	})
}

func TestASecondLookAtAPathWaitsForNoCallThatIsApart(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.timed(batch.Options{Tools: hostTools()}, fetch("fetch"), read("read", "missing/../a"))
		r.Overlapped("fetch", "read")
	})
}

func TestAParkedCallIsCanceledAtOnceWhileAControlsHookIsStuck(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.settlesAfter("0", time.Minute)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		results := r.executor(batch.Options{Before: func(_ context.Context, call *batch.Call) error {
			if call.ID == "2" {
				time.Sleep(time.Minute)
			}
			return nil
		}}).Run(ctx, named("Task Read TaskStop"))
		assert.Equal(t, []string{"succeeded", "canceled", "abandoned"}, statuses(results))
		time.Sleep(time.Hour)
	})
}
