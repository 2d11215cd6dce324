package einobatch

import (
	"context"
	"errors"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/cloudwego/eino/adk"
	"github.com/cloudwego/eino/compose"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/relay"
)

// arrivalTimeout ends the wait for an earlier call that never comes. Eino starts
// all calls at once, so only a middleware outside the adapter's can cause that.
const arrivalTimeout = 10 * time.Second

var errPutOff = errors.New("not run yet: the run was interrupted")

// A job is one call of a response.
type job struct {
	response *response
	index    int
	added    chan struct{} // closed when ticket is set

	// These are written under response.mu.
	ctx       context.Context // eino's, for this call
	call      batch.Call
	run       batch.Dispatcher
	ticket    *relay.Ticket
	interrupt error // to return to eino, whatever the result says
}

// start puts the call in the batch, with run as its tool.
func (j *job) start(run batch.Dispatcher) error {
	j.response.submit(j, run)
	timer := time.NewTimer(arrivalTimeout)
	defer timer.Stop()
	select {
	case <-j.added:
		return nil
	case <-timer.C:
		j.response.batch.Close(errMisplaced)
		return errMisplaced
	}
}

// Run implements [relay.Job].
func (j *job) Run(ctx context.Context, call batch.Call) (output batch.Output, err error) {
	err = j.guard(ctx, func(ctx context.Context) error {
		output, err = j.run(ctx, call)
		return err
	})
	return output, err
}

// guard runs Before or the tool, unless the call must be put off, and notes an interrupt.
func (j *job) guard(ctx context.Context, f func(context.Context) error) error {
	if j.putOff() {
		return errPutOff
	}
	err := f(callContext{ctx, j.ctx})
	if _, interrupts := compose.IsInterruptRerunError(err); interrupts || errors.Is(err, adk.ErrStreamCanceled) {
		r := j.response
		r.mu.Lock()
		defer r.mu.Unlock()
		j.interrupt = err
		if r.interrupted == nil || j.index < r.interrupted.index {
			r.interrupted = j
		}
	}
	return err
}

// putOff reports whether the call must wait for the resume, and if so interrupts it.
func (j *job) putOff() bool {
	r := j.response
	// A call that has interrupted before got that far without the earlier ones,
	// so it does not depend on them. Putting it off would lose its saved state.
	resumed, _, _ := compose.GetInterruptState[any](j.ctx)
	r.mu.Lock()
	defer r.mu.Unlock()
	behind := !resumed && r.interrupted != nil && r.interrupted.index < j.index
	if !behind && !graphRunOf(r.ctx).isInterrupted() {
		return false
	}
	// The address is not the tool's own, or the tool would take its first run for
	// an approved resume. The user has nothing to answer, so it is no root cause.
	ctx := compose.AppendAddressSegment(r.ctx, "toolbatch", strconv.Itoa(j.index))
	j.interrupt = compose.Interrupt(ctx, nil)
	if signal, ok := errors.AsType[*adk.InterruptSignal](j.interrupt); ok {
		signal.IsRootCause = false
	}
	return true
}

// outcome waits for the call and returns what to tell eino.
func (j *job) outcome() (batch.Output, error) {
	r, result := j.response, j.ticket.Result()
	if j.index == len(r.jobs)-1 {
		r.batch.Wait()
	}
	if result.Status == batch.StatusSkipped && !errors.Is(result.Err, batch.ErrStopped) {
		j.putOff() // SkipAfterFailure takes an interrupt for a failure
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case j.interrupt != nil:
		return batch.Output{}, j.interrupt
	case relay.Refused(result):
		return batch.Output{Text: result.Text()}, nil
	}
	return result.Output, result.Err
}

// A callContext is the executor's context for a call, with the values that eino
// keeps for that call: its id, address, interrupt state and callbacks. The
// adapter's middleware is the outermost, so no other values differ between calls.
type callContext struct {
	context.Context
	eino context.Context
}

func (c callContext) Value(key any) any {
	if key == (responseKey{}) || key == (graphRunKey{}) {
		return nil // a node inside the tool has its own, and may outlive this run
	}
	if t := reflect.TypeOf(key); t != nil && strings.HasPrefix(t.PkgPath(), "github.com/cloudwego/eino/") {
		return c.eino.Value(key)
	}
	return c.Context.Value(key)
}
