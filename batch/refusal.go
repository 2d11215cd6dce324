package batch

import (
	"errors"
	"fmt"
)

var (
	errEarlierFailed    = errors.New("not run: an earlier call that it depends on did not succeed")
	errEarlierAbandoned = errors.New("not run: an earlier call that it depends on was abandoned, and may still be at work")
	errEarlierPaused    = fmt.Errorf("not run yet: an earlier call that it depends on is %w", ErrPause)
)

// blockedBy returns why a call that depends on calls with these marks must not run, or nil.
func (e *Executor) blockedBy(marks mark) error {
	switch {
	case marks&markAbandoned != 0:
		return errEarlierAbandoned
	case marks&markCanceled != 0, marks&markFailed != 0 && e.opts.SkipAfterFailure:
		return errEarlierFailed
	case marks&markPaused != 0:
		return errEarlierPaused
	}
	return nil
}

// blockedLocked returns why the call must not go on, or nil.
func (r *record) blockedLocked() error {
	if err := r.haltedLocked(); err != nil || r.node == nil {
		return err
	}
	return r.batch.exec.blockedBy(r.node.marks)
}

// refuseLocked finishes a call that did not run.
func (r *record) refuseLocked(err error) {
	status := StatusRejected
	switch halt := r.haltedLocked(); {
	case halt != nil && r.stoppedLocked():
		status, err = StatusSkipped, halt
	case halt != nil:
		status, err = StatusCanceled, halt
	case errors.Is(err, errEarlierFailed), errors.Is(err, errEarlierAbandoned):
		status = StatusSkipped
	case errors.Is(err, ErrPause):
		status = StatusPaused
	}
	r.finishLocked(Result{Call: r.call, Status: status, Err: err})
}
