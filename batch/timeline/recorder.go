package timeline

import (
	"slices"
	"sync"
	"time"

	"github.com/toolbatch/toolbatch/batch"
)

// A Recorder collects events. The zero Recorder is ready to use, and several
// executors may share one. It must not be copied after first use.
//
// It keeps times, tool names, paths, resources, statuses and the reason for each barrier
// until [Recorder.Reset], and no context, arguments, progress, output or error.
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
	warned  bool // the journal failed
	calls   []*callRecord
	byIndex map[int]*callRecord
}

type callRecord struct {
	track
	index       int
	name, label string
	path        string // the first of pathCount; a resource if the call is apart
	pathCount   int
	apart       bool
	why         string       // why it is a barrier
	restored    bool         // its result is from a journal
	status      batch.Status // zero until the call has finished
	warned      bool
}

// Record adds an event. It is meant for batch.Options.OnEvent.
func (r *Recorder) Record(event batch.Event) {
	if event.Type == batch.EventProgress {
		return
	}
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
	case batch.EventWarning:
		b.warned = b.warned || event.Index < 0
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
		if slices.ContainsFunc(event.Waits, func(w batch.Wait) bool { return w.Cause == batch.CausePrompt }) {
			c.enter(asking, event.Time, nil)
		} else {
			c.enter(waiting, event.Time, event.Waits)
		}
	case batch.EventWarning:
		c.warned = true
	case batch.EventRunning:
		c.name, c.label = plain(event.Call.Name), label // Before may have rewritten it
		c.enter(running, event.Time, nil)
	case batch.EventFinished:
		c.status = event.Result.Status
		// Only a journal can say that a call started which was never prepared.
		_, prepared := c.total(preparing)
		c.restored = !prepared && (c.status.Ran() || c.status == batch.StatusAbandoned)
		c.leave(event.Time)
	case batch.EventSettled:
		// Nothing announces background work, so it is drawn when it ends.
		if c.status != 0 {
			c.enter(background, c.end(), nil)
			c.leave(event.Time)
		}
	}
	c.describe(&event.Access)
}

// describe keeps the latest access, since Before may have rewritten the call.
func (c *callRecord) describe(access *batch.Access) {
	c.path, c.pathCount, c.apart, c.why = "", 0, access.Apart, ""
	for _, names := range [][]string{access.Resources, access.Reads, access.Writes} {
		if len(names) > 0 {
			c.path, c.pathCount = names[0], c.pathCount+len(names)
		}
	}
	if access.Kind == batch.KindBarrier {
		c.why = plain(access.Why)
	}
}
