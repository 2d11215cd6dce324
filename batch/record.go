package batch

import (
	"context"
	"errors"
	"time"
)

// A state is how far a call has come. It only moves forward.
type state uint8

const (
	queued    state = iota
	preparing       // on the preparation goroutine
	planned         // waiting for earlier calls or the end of the response, on no goroutine
	acquiring       // waiting for its locks and a slot, or about to, on a worker
	running
	finished
)

// A record is all that a batch knows of one call. It is written under batch.mu,
// and its methods need that lock unless they say that they wait. The call and its
// footprint change only in preparation, so the goroutine in charge reads them freely.
type record struct {
	batch *Batch
	index int
	call  Call
	footprint

	state     state
	nextReady *record
	node      *node
	firstNode node // saves an allocation, since only a rewritten call needs a second

	waitCtx    context.Context         // for the waits and hooks of a call that has not started
	interrupt  context.CancelCauseFunc // ends waitCtx
	cancel     context.CancelCauseFunc // ends the context of a running call, if it has its own
	grace      *time.Timer
	hold       *hold
	hasSlot    bool
	retired    bool // it needs no slot again
	reclaiming bool
	nested     int // open batches that it began
	unsettled  int

	turn chan struct{} // closed when all earlier calls have finished, if somebody waits for that

	status Status // set once the tool has returned, which is before its locks are released
	output Output
	err    error
}

func (r *record) position() Position { return Position{r.batch.id, r.index} }

func (r *record) result() Result {
	return Result{Call: r.call, Output: r.output, Status: r.status, Err: r.err}
}

// refuse finishes a call that did not run.
func (r *record) refuse(err error) {
	status := StatusRejected
	if why := r.halted(); why != nil {
		status, err = StatusSkipped, why
		if !r.stopped() {
			status = StatusCanceled
		}
	} else if errors.Is(err, errEarlierFailed) {
		status = StatusSkipped
	}
	r.finish(status, Output{}, err)
}

// finish gives the call its one result; an abandoned call may try again later.
func (r *record) finish(status Status, output Output, err error) {
	if r.state == finished {
		return
	}
	b := r.batch
	r.state, r.status, r.output, r.err = finished, status, output, err
	if r.grace != nil {
		r.grace.Stop()
	}
	if r.interrupt != nil {
		r.interrupt(nil)
	}
	r.emit(EventFinished, nil)
	if r.node != nil {
		r.node.finish(err != nil, launchOwner)
	}
	for b.leading < len(b.calls) && b.calls[b.leading].state == finished {
		if b.leading++; b.leading < len(b.calls) && b.calls[b.leading].turn != nil {
			close(b.calls[b.leading].turn)
		}
	}
	b.progress.Broadcast()
	if b.leading == len(b.calls) {
		b.idle.Broadcast()
	}
}

func launchOwner(n *node) { n.owner.launch() }

// blocked returns why the call must not go on, or nil.
func (r *record) blocked() error {
	if err := r.halted(); err != nil {
		return err
	}
	if r.batch.exec.opts.SkipAfterFailure && r.node != nil && r.node.failed {
		return errEarlierFailed
	}
	return nil
}

// waitContext returns a context that ends when the call halts or finishes.
func (r *record) waitContext() context.Context {
	if r.waitCtx == nil {
		r.waitCtx, r.interrupt = context.WithCancelCause(r.batch.ctx)
		if err := r.halted(); err != nil {
			r.interrupt(err)
		}
	}
	return r.waitCtx
}
