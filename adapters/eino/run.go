package einobatch

import (
	"cmp"
	"errors"
	"time"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/relay"
)

// arrivalTimeout ends the wait for a next call that never comes. Eino starts all calls
// at once, so only a middleware outside the adapter's can cause that.
const arrivalTimeout = 10 * time.Second

// submit counts a job that is bound to eino's node, and waits until the batch has them all.
func (r *response) submit() error {
	r.mu.Lock()
	r.arrived++
	complete := r.arrived == len(r.jobs) && r.failed == nil
	if r.patience == nil {
		r.patience = time.AfterFunc(arrivalTimeout, r.giveUp)
	}
	if complete || r.failed != nil {
		r.patience.Stop()
	} else {
		r.patience.Reset(arrivalTimeout)
	}
	r.mu.Unlock()
	if complete {
		r.release()
		close(r.released)
	}
	<-r.released
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.failed
}

// giveUp fails the calls that have arrived, unless the last has come meanwhile.
func (r *response) giveUp() {
	r.mu.Lock()
	first := r.arrived < len(r.jobs) && r.failed == nil
	if first {
		r.failed = errMisplaced
	}
	r.mu.Unlock()
	if first {
		if r.batch != nil {
			r.batch.Finish(errMisplaced)
		}
		close(r.released)
	}
}

func (r *response) release() {
	if r.batch == nil {
		r.batch = relay.Begin(r.ctx, r.scheduler.exec)
		if r.cutOff {
			r.batch.Finish(relay.ErrCutOff)
		}
	}
	for _, j := range r.jobs {
		if j.early == nil {
			j.addTo(r.batch)
		}
	}
	r.batch.Release()
	go r.finish() // on its own, since nobody may read a stream to its end
}

// finish ends the batch. One error fails the node, and the model then sees no result at all.
func (r *response) finish() {
	defer close(r.ended)
	var cause error
	var paused bool
	for _, j := range r.jobs {
		result := j.ticket.Result()
		cause = cmp.Or(cause, failure(result))
		paused = paused || result.Status == batch.StatusPaused
	}
	if graphRunOf(r.ctx).isInterrupted() {
		cause = errors.New("the run was interrupted")
	}
	r.batch.Finish(cmp.Or(cause, r.ctx.Err()))
	if paused && cause == nil {
		r.save()
	} else if cause == nil {
		r.forget()
	}
}

// failure returns the error with which result fails the node, if it does.
func failure(result batch.Result) error {
	if result.Status == batch.StatusPaused || relay.Refused(result) {
		return nil
	}
	return result.Err
}

// await waits for the call's result, and for the end of the batch after the last.
func (r *response) await(j *job) batch.Result {
	if j == r.jobs[len(r.jobs)-1] {
		<-r.ended
	}
	return j.ticket.Result()
}

// outcome waits for the call and returns what to tell eino.
func (r *response) outcome(j *job) (batch.Result, error) {
	result := r.await(j)
	if result.Status == batch.StatusPaused {
		return result, r.interruptOf(j, result)
	}
	return result, failure(result)
}
