package batchtest

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/toolbatch/toolbatch/batch"
)

// A moment has a tick as well as a time, since the clock stands still inside
// testing/synctest. One that comes from an event, which is delivered late, has no tick.
type moment struct {
	time time.Time
	tick int
}

var never = moment{time: time.Unix(math.MaxInt64/2, 0)}

func (m moment) compare(other moment) int {
	return cmp.Or(m.time.Compare(other.time), cmp.Compare(m.tick, other.tick))
}

// A span includes its start and not its end.
type span struct{ start, end moment }

func (s span) holds(m moment) bool { return s.start.compare(m) <= 0 && m.compare(s.end) < 0 }

// A run is one call's stay in the dispatcher. Recorder.mu guards it.
type run struct {
	span
	prompts []span // its stays in batch.Ask
	started bool   // its first EventRunning has come
	asking  int    // the length of prompts when the open one was added, or zero
	paused  bool
}

func (r *run) note(event batch.Event) {
	now := moment{time: event.Time}
	switch {
	case event.Type == batch.EventWaiting && r.started && r.asking == 0:
		r.prompts = append(r.prompts, span{now, never})
		r.asking = len(r.prompts)
	case event.Type == batch.EventRunning && r.asking > 0:
		r.prompts[r.asking-1].end, r.asking = now, 0
	case event.Type == batch.EventRunning:
		r.started = true
	case event.Type == batch.EventFinished:
		r.paused = event.Result.Status == batch.StatusPaused
	}
}

func (r *run) worksAt(m moment) bool {
	return r.holds(m) && !slices.ContainsFunc(r.prompts, func(s span) bool { return s.holds(m) })
}

// workedTogether reports whether all runs were at work at one moment. The first
// such moment would be one at which a run began or came back from a prompt.
func workedTogether(runs []*run) bool {
	var moments []moment
	for _, r := range runs {
		moments = append(moments, r.start)
		for _, prompt := range r.prompts {
			moments = append(moments, prompt.end)
		}
	}
	return slices.ContainsFunc(moments, func(m moment) bool {
		return !slices.ContainsFunc(runs, func(r *run) bool { return !r.worksAt(m) })
	})
}
