package batch

import (
	"context"
	"time"
)

// An EventType says what happened.
type EventType uint8

// A call's events are EventAdded; any number of EventPreparing, EventWaiting
// and EventWarning; EventRunning if it starts, and any number of EventProgress;
// and EventFinished. Each [Ask] of a running call adds EventWaiting and another
// EventRunning. Each of Preparing, Waiting and Running begins a phase that lasts
// until the next one or the finish.
const (
	// EventBegin is a batch's first event.
	EventBegin EventType = iota + 1
	// EventAdded means that a call arrived. It now queues for preparation.
	EventAdded
	// EventPreparing means that a call's preparation began or resumed.
	EventPreparing
	// EventWaiting means that a call cannot go on, for the reasons in Waits.
	EventWaiting
	// EventWarning means that instruction files could not be read, as Err says.
	// The call goes on without them. For the whole batch, it means that the journal failed.
	EventWarning
	// EventRunning means that a call was passed to the dispatcher, or is back from [Ask].
	EventRunning
	// EventFinished means that a call has its Result. It does not wait for earlier
	// calls, so this is the place to store a result the moment that it exists.
	EventFinished
	// EventSettled means that a delegate which called [Started] has settled.
	// It is the only event that can follow EventEnd.
	EventSettled
	// EventComplete means that the response ended, with Err if it broke off.
	EventComplete
	// EventEnd means that every call of the batch has its result.
	EventEnd
	// EventProgress carries Text from [Progress].
	EventProgress
)

// String returns the type as a lower-case word.
func (t EventType) String() string {
	return nameOf(t, "none", "begin", "added", "preparing", "waiting", "warning",
		"running", "finished", "settled", "complete", "end", "progress")
}

// An Event reports the progress of a batch. A handler must not change the slices in it.
type Event struct {
	Type EventType
	// Time is when it happened, which is before the handler sees it.
	Time time.Time
	// Position names the call. Index is -1 in an event of the whole batch.
	Position
	// Parent is the call that began this batch, or whose delegate did. It is zero at the top.
	Parent Position
	// Context is the batch's, for the values that it carries.
	Context context.Context

	Call Call
	// Access is zero until the call's paths are resolved. Its Kind is the one by which the call is scheduled.
	Access Access
	// Waits is set in an [EventWaiting].
	Waits []Wait
	// Result is set in an [EventFinished]. Its share of Options.Budget is not known
	// yet, so its Text is cut only if it is over the whole.
	Result Result
	// Text is set in an [EventProgress]. Dropped is how many bytes before it were
	// left out, because the handler fell behind.
	Text    string
	Dropped int
	// Err is set in an [EventWarning], and may be in an [EventComplete].
	Err error
}

func (b *Batch) event(t EventType) Event {
	return Event{Type: t, Position: Position{b.id, -1}, Parent: b.parent, Context: b.ctx}
}

// emit reports an event of the whole batch.
func (b *Batch) emit(t EventType, err error) {
	if b.exec.events != nil {
		event := b.event(t)
		event.Err = err
		b.exec.events.post(event, nil)
	}
}

func (r *record) eventLocked(t EventType) Event {
	event := r.batch.event(t)
	event.Index, event.Call, event.Access = r.index, r.call, r.scheduled()
	return event
}

// emitLocked reports an event of a call. The mutex keeps a call's events in order.
func (r *record) emitLocked(t EventType, err error, waits ...Wait) {
	events := r.batch.exec.events
	// An abandoned call goes on, but has had its last event.
	if events == nil || r.state == finished && t != EventFinished {
		return
	}
	event := r.eventLocked(t)
	event.Err, event.Waits = err, append(event.Waits, waits...)
	if t == EventFinished {
		event.Result = r.result
		if budget := r.batch.budget.total; budget > 0 {
			event.Result.Budget = shareFor(r.size, budget)
		}
	}
	events.post(event, nil)
}
