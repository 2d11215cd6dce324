package batchtest

import (
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/timeline"
	"github.com/toolbatch/toolbatch/pathlock"
)

// A Recorder watches the executors that it makes. Its assertions go by the order
// in which dispatchers were entered and left, not by the clock. Like testify's
// assert, they mark the test as failed, let it go on, and report whether they
// held. A call that paused and was resumed counts by its last run. A Recorder is
// safe for concurrent use.
type Recorder struct {
	t        testing.TB
	locker   pathlock.PathMutex
	timeline timeline.Recorder

	mu         sync.Mutex // guards the rest
	ticks      int
	byID       map[string][]*run
	byPosition map[batch.Position]*run
}

// NewRecorder returns a recorder that logs its timeline if the test fails.
func NewRecorder(t testing.TB) *Recorder {
	r := &Recorder{t: t, byID: make(map[string][]*run), byPosition: make(map[batch.Position]*run)}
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
		r.note(event)
		if onEvent != nil {
			onEvent(event)
		}
	}
	exec, err := batch.New(func(ctx context.Context, call batch.Call) (batch.Output, error) {
		ctx, end := r.begin(ctx, call)
		defer end()
		return dispatch(ctx, call)
	}, &o)
	if err != nil {
		r.t.Fatal(err)
	}
	return exec
}

func (r *Recorder) nowLocked() moment {
	r.ticks++
	return moment{time.Now(), r.ticks}
}

// runLocked returns the run of a call, of which an event or the dispatcher may tell first.
func (r *Recorder) runLocked(at batch.Position) *run {
	if r.byPosition[at] == nil {
		r.byPosition[at] = new(run)
	}
	return r.byPosition[at]
}

func (r *Recorder) note(event batch.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.runLocked(event.Position).note(event)
}

// answeredKey is the context key of a func() that a [Script] calls when it is back
// from its prompt. That tells the moment exactly, even while the clock stands still.
type answeredKey struct{}

func (r *Recorder) begin(ctx context.Context, call batch.Call) (_ context.Context, end func()) {
	binding, bound := batch.Bound(ctx, call)
	r.mu.Lock()
	defer r.mu.Unlock()
	this := new(run)
	if bound && r.runLocked(binding.Position).start.tick == 0 { // or middleware has changed or repeated the call
		this = r.runLocked(binding.Position)
	}
	this.span = span{r.nowLocked(), never}
	r.byID[call.ID] = append(r.byID[call.ID], this)
	answered := func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		this.prompts = append(this.prompts, span{this.start, r.nowLocked()})
	}
	return context.WithValue(ctx, answeredKey{}, answered), func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		this.end = r.nowLocked()
	}
}

// Overlapped asserts that there was a moment at which all these calls were
// running. Calls that return at once may well not overlap: hold them, or give
// them a duration.
//
// Time in [batch.Ask] is not running, which is certain to be known once the batch has
// finished. Inside testing/synctest, a prompt that is not a [Script]'s must take some time.
func (r *Recorder) Overlapped(first, second string, more ...string) bool {
	r.t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	ids := append([]string{first, second}, more...)
	runs, ok := r.findLocked(ids)
	for i, a := range runs {
		for j, b := range runs {
			if a.end.compare(b.start) < 0 {
				r.t.Errorf("batchtest: want %q to overlap, but %q ended before %q began", ids, ids[i], ids[j])
				return false
			}
		}
	}
	if ok && !workedTogether(runs) {
		r.t.Errorf("batchtest: want %q to overlap, but one of them was always waiting for a prompt", ids)
		return false
	}
	return ok
}

// InOrder asserts that each of these calls ended before the next one began. A call
// that asks begins before its prompt does.
func (r *Recorder) InOrder(first, second string, more ...string) bool {
	r.t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	ids := append([]string{first, second}, more...)
	runs, ok := r.findLocked(ids)
	for i := 1; i < len(runs); i++ {
		if runs[i-1].end.compare(runs[i].start) > 0 {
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
		if len(r.byID[id]) > 0 {
			r.t.Errorf("batchtest: want %q not to have started, but it has", id)
			return false
		}
	}
	return true
}

func (r *Recorder) findLocked(ids []string) ([]*run, bool) {
	r.t.Helper()
	runs := make([]*run, len(ids))
	for i, id := range ids {
		all := r.byID[id]
		last := len(all) - 1
		if last < 0 || slices.ContainsFunc(all[:last], func(earlier *run) bool { return !earlier.paused }) {
			r.t.Errorf("batchtest: want one call with the ID %q to have started, but %d have", id, len(all))
			return nil, false
		}
		runs[i] = all[last]
	}
	return runs, true
}
