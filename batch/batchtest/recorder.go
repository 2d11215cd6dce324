package batchtest

import (
	"context"
	"math"
	"sync"
	"testing"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/timeline"
	"github.com/toolbatch/toolbatch/pathlock"
)

// A Recorder watches the executors that it makes. Its assertions go by the order
// in which dispatchers were entered and left, not by the clock. Like testify's
// assert, they mark the test as failed, let it go on, and report whether they
// held. A Recorder is safe for concurrent use.
type Recorder struct {
	t        testing.TB
	locker   pathlock.PathMutex
	timeline timeline.Recorder

	mu    sync.Mutex
	clock int
	runs  map[string][]*span
}

type span struct{ start, end int }

// NewRecorder returns a recorder that logs its timeline if the test fails.
func NewRecorder(t testing.TB) *Recorder {
	r := &Recorder{t: t, runs: make(map[string][]*span)}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("timeline:\n%s", r.timeline.Timeline())
		}
	})
	return r
}

// Executor is [batch.New] with recording, and ends the test on an error. Unless
// opts has a Locker, the recorder's executors share one of their own, so that
// parallel tests never wait for each other.
func (r *Recorder) Executor(dispatch batch.Dispatcher, opts *batch.Options) *batch.Executor {
	r.t.Helper()
	var o batch.Options
	if opts != nil {
		o = *opts
	}
	if o.Locker == nil {
		o.Locker = &r.locker
	}
	onEvent := o.OnEvent
	o.OnEvent = func(event batch.Event) {
		r.timeline.Record(event)
		if onEvent != nil {
			onEvent(event)
		}
	}
	exec, err := batch.New(func(ctx context.Context, call batch.Call) (batch.Output, error) {
		defer r.begin(call.ID)()
		return dispatch(ctx, call)
	}, &o)
	if err != nil {
		r.t.Fatal(err)
	}
	return exec
}

func (r *Recorder) begin(id string) (end func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.clock++
	run := &span{start: r.clock, end: math.MaxInt}
	r.runs[id] = append(r.runs[id], run)
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.clock++
		run.end = r.clock
	}
}

// Overlapped asserts that there was a moment at which all these calls were
// running. Calls that return at once may well not overlap: hold them, or give
// them a duration.
func (r *Recorder) Overlapped(first, second string, more ...string) bool {
	r.t.Helper()
	ids := append([]string{first, second}, more...)
	runs, ok := r.find(ids)
	for i, a := range runs {
		for j, b := range runs {
			if a.end < b.start {
				r.t.Errorf("batchtest: want %q to overlap, but %q ended before %q began", ids, ids[i], ids[j])
				return false
			}
		}
	}
	return ok
}

// InOrder asserts that each of these calls ended before the next one began.
func (r *Recorder) InOrder(first, second string, more ...string) bool {
	r.t.Helper()
	ids := append([]string{first, second}, more...)
	runs, ok := r.find(ids)
	for i := 1; i < len(runs); i++ {
		if runs[i-1].end > runs[i].start {
			r.t.Errorf("batchtest: want %q to end before %q begins, but it did not", ids[i-1], ids[i])
			return false
		}
	}
	return ok
}

// NotStarted asserts that none of these calls has reached the dispatcher so far.
func (r *Recorder) NotStarted(id string, more ...string) bool {
	r.t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, id := range append([]string{id}, more...) {
		if len(r.runs[id]) > 0 {
			r.t.Errorf("batchtest: want %q not to have started, but it has", id)
			return false
		}
	}
	return true
}

func (r *Recorder) find(ids []string) ([]span, bool) {
	r.t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	runs := make([]span, len(ids))
	for i, id := range ids {
		if count := len(r.runs[id]); count != 1 {
			r.t.Errorf("batchtest: want one call with the ID %q to have started, but %d have", id, count)
			return nil, false
		}
		runs[i] = *r.runs[id][0]
	}
	return runs, true
}
