package einobatch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/cloudwego/eino/adk"
	"github.com/cloudwego/eino/compose"

	"github.com/toolbatch/toolbatch/batch"
)

// A Pause is the Info of the interrupt with which eino reports a call that
// returned [batch.ErrPause]. The data given for that interrupt at the resume
// reaches the hook or tool that paused, through tool.GetResumeContext.
type Pause struct {
	Call batch.Call
	// Reason is the text of the error.
	Reason string
}

var errGraphInterrupted = fmt.Errorf("not run: the run was interrupted: %w", batch.ErrPause)

// below returns the context of an address of the adapter's own. In a resumed run
// it takes the state that was saved there, which eino gives out only once.
func below(ctx context.Context, id string) context.Context {
	return compose.AppendAddressSegment(ctx, "toolbatch", id)
}

func wasInterrupted(ctx context.Context) bool {
	interrupted, _, _ := compose.GetInterruptState[any](ctx)
	return interrupted
}

// addresses are the contexts under which a call's hook and tool interrupt and resume.
type addresses struct {
	tool context.Context
	// pause is for a pause in Before. At the tool's address, the tool would take
	// its first run for an approved resume, or look for a state that it never saved.
	pause context.Context
}

// addressesOf takes eino's context for a call. Its address is made of the name and
// the id, so unless the id is known to be unique, the position is added.
func addressesOf(ctx context.Context, position int, unique bool) addresses {
	a := addresses{below(ctx, strconv.Itoa(position)), below(ctx, strconv.Itoa(position)+" before")}
	if unique && !wasInterrupted(a.tool) {
		a.tool = ctx
	}
	return a
}

func (a addresses) before() context.Context {
	if wasInterrupted(a.pause) {
		return a.pause
	}
	return a.tool
}

// A progress is how far a call has come, for when it turns out to be paused.
type progress struct {
	at        context.Context // the address of the hook or tool that ran last; nil if none has
	interrupt error           // eino's own, if that returned one
}

// note records what the hook or tool at an address returned, and returns the
// error for the executor, to which each of eino's interrupts is a pause.
func (j *job) note(at context.Context, err error) error {
	p := progress{at: at}
	if _, interrupts := compose.IsInterruptRerunError(err); interrupts || errors.Is(err, adk.ErrStreamCanceled) {
		p.interrupt, err = err, fmt.Errorf("%w: %w", batch.ErrPause, err)
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.progress = p
	return err
}

func (j *job) noted() progress {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.progress
}

// interruptOf returns the error that makes eino run a paused call again after the resume.
func (r *response) interruptOf(j *job, result batch.Result) error {
	p := j.noted()
	var signal adk.InterruptSignal
	switch own := signalOf(p.interrupt); {
	case errors.Is(p.interrupt, adk.ErrStreamCanceled):
		return p.interrupt
	case own != nil && own.Address != nil:
		signal = *own
	case p.interrupt != nil:
		// Eino's deprecated interrupts have no address, and would lose the checkpoint.
		info, _ := compose.IsInterruptRerunError(p.interrupt)
		signal = *signalOf(compose.Interrupt(p.at, info))
	case p.at != nil:
		signal = *signalOf(compose.Interrupt(p.at, &Pause{Call: result.Call, Reason: result.Err.Error()}))
	default:
		// The call only waits for one that paused, so the user has nothing to answer.
		// Such calls share an id, since at a resume eino scans all the ids for each call.
		signal = *signalOf(r.putOff())
		signal.IsRootCause = false
	}
	r.attach.Do(func() {
		saved := signalOf(compose.StatefulInterrupt(checkpointAddress(r.ctx), nil, r.saved))
		saved.IsRootCause = false
		signal.Subs = append(slices.Clip(signal.Subs), saved)
	})
	return &signal
}

func signalOf(err error) *adk.InterruptSignal {
	signal, _ := errors.AsType[*adk.InterruptSignal](err)
	return signal
}
