package timeline

import (
	"sync"
	"time"

	"github.com/toolbatch/toolbatch/batch"
)

// A Recorder collects events. The zero Recorder is ready to use, and several
// executors may share one. It must not be copied after first use.
//
// It keeps times, tool names, paths and statuses until [Recorder.Reset], and no
// context, arguments, output or error.
type Recorder struct {
	// Label, if set, returns text to show in place of a call's path, such as
	// its shell command, or "" to show the path. Set it before the first event.
	// Executors that share the Recorder may call it concurrently.
	Label func(batch.Call) string

	mu      sync.Mutex
	batches map[uint64]*batchRecord
}

type batchRecord struct {
	parent batch.Position
	// The batch's own phases: streaming until the response is complete, then toolWait.
	track
	arrival time.Time // of the latest call
	broke   bool
	calls   []*callRecord
	byIndex map[int]*callRecord
}

type callRecord struct {
	track
	index       int
	name, label string
	path        string // the first of pathCount
	pathCount   int
	status      batch.Status // zero until the call has finished
	warned      bool
}

// Record adds an event. It is meant for batch.Options.OnEvent.
func (r *Recorder) Record(event batch.Event) {
	var label string
	if r.Label != nil && (event.Type == batch.EventAdded || event.Type == batch.EventRunning) {
		label = plain(r.Label(event.Call))
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	b := r.batches[event.Batch]
	if event.Type == batch.EventBegin {
		if r.batches == nil {
			r.batches = make(map[uint64]*batchRecord)
		}
		b = &batchRecord{parent: event.Parent, arrival: event.Time, byIndex: make(map[int]*callRecord)}
		r.batches[event.Batch] = b
	}
	if b != nil {
		b.record(&event, label)
	}
}

// Reset forgets all batches so far, and ignores any further events of them.
func (r *Recorder) Reset() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.batches = nil
}

func (b *batchRecord) record(event *batch.Event, label string) {
	switch event.Type {
	case batch.EventBegin:
		b.enter(streaming, event.Time, nil)
	case batch.EventComplete:
		b.broke = event.Err != nil
		b.enter(toolWait, event.Time, nil)
	case batch.EventEnd:
		b.leave(event.Time)
	case batch.EventAdded:
		c := &callRecord{index: event.Index}
		c.enter(streaming, b.arrival, nil)
		b.arrival, b.calls, b.byIndex[c.index] = event.Time, append(b.calls, c), c
	}
	if c := b.byIndex[event.Index]; c != nil {
		c.record(event, label)
	}
}

func (c *callRecord) record(event *batch.Event, label string) {
	switch event.Type {
	case batch.EventAdded:
		c.name, c.label = plain(event.Call.Name), label
		c.enter(queued, event.Time, nil)
	case batch.EventPreparing:
		c.enter(preparing, event.Time, nil)
	case batch.EventWaiting:
		c.enter(waiting, event.Time, event.Waits)
	case batch.EventWarning:
		c.warned = true
	case batch.EventRunning:
		c.name, c.label = plain(event.Call.Name), label // Before may have rewritten it
		c.enter(running, event.Time, nil)
	case batch.EventFinished:
		c.status = event.Result.Status
		c.leave(event.Time)
	case batch.EventSettled:
		// Nothing announces background work, so it is drawn when it ends.
		if c.status != 0 {
			c.enter(background, c.end(), nil)
			c.leave(event.Time)
		}
	}
	if paths := event.Access.Paths(); len(paths) > 0 {
		c.path, c.pathCount = paths[0], len(paths)
	}
}
