package batch

import (
	"context"
	"encoding/json"
	"time"
)

// A state is how far a call has come:
//
//	queued ─► preparing ─► planned ─► acquiring ─► running ─► returned
//	   │          │           │           │           │          │
//	   └──────────┴───────────┴─────┬─────┴───────────┴──────────┘
//	                                ▼
//	                            finished
//
// A call that leaves before running was refused. One that leaves from running was
// abandoned, and its goroutine goes on. The only step back is from preparing to
// queued, for a control that passed other calls and that Before then rewrote.
//
// In any state a call is halted once its batch is canceled, or stopped before it, or its
// timeout has passed. It then starts nothing more; halt.go has the rest.
type state uint8

const (
	queued    state = iota
	preparing       // on the batch's preparation goroutine
	planned         // waiting for earlier calls or the end of the response, on no goroutine
	acquiring       // on a worker, or about to be, waiting for its locks and a slot
	running         // in the dispatcher or Options.After
	returned        // the result is known, and the worker is releasing its locks
	finished
)

// A record is all that a batch knows of one call. Batch.mu guards it. The call and
// its footprint change only in preparation, so the goroutine that is in charge of the
// call may read those two without the mutex.
type record struct {
	batch *Batch
	index int
	call  Call
	footprint

	state     state
	approved  bool // Before has allowed it
	rewritten bool // Before has changed it
	unplanned bool // it is out of its turn: a control that passed other calls, or a result from a journal
	hasShare  bool // result.Budget is final
	journaled bool // the journal has the result
	looked    bool // Wait has returned the result of an inline batch

	// From preparation.
	node         *node
	early        *earlyDeclaration // set if preparation looked ahead at the call
	standIn      *footprint        // for the plan, should it fail early under SkipAfterFailure
	interceptors []interceptor
	resumed      json.RawMessage // what the tool saved when it last paused
	soFar        string          // the text that it gave with that

	// While the host's code runs for it.
	waitCtx   context.Context         // for its hooks, prompts and waits
	interrupt context.CancelCauseFunc // ends waitCtx
	grace     *time.Timer             // abandons it; set once it is halted
	turn      *turn                   // that of its latest hook or prompt
	run       *execution              // from when a worker takes it until it finishes
	expired   error                   // set when its timeout has passed
	pause     error                   // set when a prompt has returned ErrPause
	unsettled int                     // its calls of Started that have not settled

	result Result
	size   int             // of the result's whole text
	views  json.RawMessage // what the result shows of files
	onSeen []func(Result)
}

func (r *record) position() Position { return Position{r.batch.id, r.index} }

// finishLocked gives the call its result, and frees what waited for it. Only the
// first result counts, since an abandoned call reports again when it returns.
func (r *record) finishLocked(result Result) {
	if r.state == finished {
		return
	}
	b := r.batch
	if !result.Status.Ran() && result.Output.Text == "" {
		result.Output.Text = r.soFar
	}
	if result.Status == StatusPaused && r.stoppedLocked() {
		result = b.skippedLocked(result)
	}
	r.state, r.result, r.run, r.early = finished, result, nil, nil
	r.size = len(result.wholeText())
	if r.grace != nil {
		r.grace.Stop()
	}
	if r.interrupt != nil {
		r.interrupt(nil)
	}
	if r.turn.isOpen() {
		// The tool has returned and left a prompt open on another goroutine.
		time.AfterFunc(b.exec.opts.Grace, r.turn.drop)
	}
	// Before the later calls are freed, so that their entries follow this one.
	b.journal.Load().noteResultLocked(r, nil)
	r.emitLocked(EventFinished, nil)
	b.marks |= markOf(result.Status)
	if r.node != nil {
		r.node.finish(markOf(result.Status), launchOwnerLocked)
	}
	b.advanceLocked()
	b.changed.Broadcast()
}

// waitContext returns a context that ends when the call halts or finishes.
func (r *record) waitContext() context.Context {
	r.batch.mu.Lock()
	defer r.batch.mu.Unlock()
	if r.waitCtx == nil {
		r.waitCtx, r.interrupt = context.WithCancelCause(r.batch.ctx)
		if err := r.overLocked(); err != nil {
			r.interrupt(err)
		}
	}
	return r.waitCtx
}

// announce reports an event of the call.
func (r *record) announce(t EventType, waits ...Wait) {
	r.batch.mu.Lock()
	defer r.batch.mu.Unlock()
	r.emitLocked(t, nil, waits...)
}
