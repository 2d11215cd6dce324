package otelbatch

import (
	"cmp"
	"slices"
	"time"

	"go.opentelemetry.io/otel/attribute"

	"github.com/toolbatch/toolbatch/batch"
)

// causePreparation is the time in no other wait: in Options.Before, in path
// resolution, or in the queue behind an earlier call's preparation.
const causePreparation batch.Cause = "preparation"

// maxWaitCalls bounds the list of calls waited for, which in a large batch
// would make the spans' size quadratic.
const maxWaitCalls = 32

// waits adds up the time between a call's arrival and its start, by cause.
type waits struct {
	added, since time.Time
	current      []batch.Wait // nil in preparation
	over         bool
	spent        []spent
	calls        []int
	path         string
}

type spent struct {
	cause batch.Cause
	time  time.Duration
}

// note ends the current phase, and begins that of e.
func (w *waits) note(e batch.Event) {
	switch {
	case w.over:
		return
	case e.Type == batch.EventAdded:
		w.added = e.Time
	case w.current == nil:
		w.spend(causePreparation, e.Time.Sub(w.since))
	}
	for i, wait := range w.current {
		if !slices.ContainsFunc(w.current[:i], func(earlier batch.Wait) bool { return earlier.Cause == wait.Cause }) {
			w.spend(wait.Cause, e.Time.Sub(w.since))
		}
		w.calls = append(w.calls, wait.Calls[:min(len(wait.Calls), maxWaitCalls-len(w.calls))]...)
		w.path = cmp.Or(w.path, wait.Path)
	}
	w.since, w.current = e.Time, e.Waits
	w.over = e.Type == batch.EventRunning || e.Type == batch.EventFinished
}

func (w *waits) spend(cause batch.Cause, d time.Duration) {
	if i := slices.IndexFunc(w.spent, func(s spent) bool { return s.cause == cause }); i >= 0 {
		w.spent[i].time += d
	} else if d > 0 {
		w.spent = append(w.spent, spent{cause, d})
	}
}

func (w *waits) attributes(content bool) []attribute.KeyValue {
	attributes := []attribute.KeyValue{keyWait.Float64(w.since.Sub(w.added).Seconds())}
	if len(w.spent) > 0 {
		slices.SortStableFunc(w.spent, func(a, b spent) int { return cmp.Compare(b.time, a.time) })
		causes := make([]string, len(w.spent))
		for i, s := range w.spent {
			causes[i] = string(s.cause)
		}
		attributes = append(attributes, keyWaitCauses.StringSlice(causes))
	}
	if len(w.calls) > 0 {
		slices.Sort(w.calls)
		attributes = append(attributes, keyWaitCalls.IntSlice(slices.Compact(w.calls)))
	}
	if content && w.path != "" {
		attributes = append(attributes, keyWaitPath.String(text(w.path)))
	}
	return attributes
}
