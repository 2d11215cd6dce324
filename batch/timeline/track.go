package timeline

import (
	"slices"
	"time"

	"github.com/toolbatch/toolbatch/batch"
)

type phase uint8

const (
	streaming phase = iota
	preparing
	waiting
	asking // waiting for a prompt, or for the turn to open one
	running
	background
	toolWait // of a batch: from the end of its response to its last result
	queued   // behind the preparation of earlier calls
)

// looks has the phases of the legend. The SVG's style sheet goes by class.
var looks = [...]struct {
	name, class string
	glyph       rune
}{
	streaming:  {"streaming", "stream", '·'},
	preparing:  {"preparing", "prepare", '+'},
	waiting:    {"waiting", "wait", '-'},
	asking:     {"prompt", "ask", '?'},
	running:    {"running", "run", '█'},
	background: {"background", "back", '▒'},
	toolWait:   {"tool wait", "total", '='},
}

// drawn returns the phase whose look p has.
func (p phase) drawn() phase {
	if p == queued {
		return waiting
	}
	return p
}

type span struct {
	phase    phase
	from, to time.Time
	waits    []batch.Wait
}

func (s span) length() time.Duration { return s.to.Sub(s.from) }

// A track is the phases of one row, end to end.
type track struct {
	spans []span
	open  bool // the last span has not ended
}

func (t *track) enter(p phase, at time.Time, waits []batch.Wait) {
	t.leave(at)
	t.spans, t.open = append(t.spans, span{p, at, at, waits}), true
}

func (t *track) leave(at time.Time) {
	if t.open {
		t.spans[len(t.spans)-1].to, t.open = at, false
	}
}

func (t *track) end() time.Time { return t.spans[len(t.spans)-1].to }

// until returns a copy in which an open span reaches now.
func (t *track) until(now time.Time) track {
	spans := slices.Clone(t.spans)
	if t.open {
		spans[len(spans)-1].to = now
	}
	return track{spans, t.open}
}

// total returns the time spent in p, and whether p was entered at all.
func (t *track) total(p phase) (sum time.Duration, entered bool) {
	for _, s := range t.spans {
		if s.phase == p {
			sum, entered = sum+s.length(), true
		}
	}
	return sum, entered
}
