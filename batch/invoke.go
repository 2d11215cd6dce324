package batch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
)

// invoke runs the dispatcher and Options.After.
func (x *execution) invoke(ctx context.Context, dispatch Dispatcher) Result {
	b := x.batch
	defer b.exec.outdateInstructions(&x.footprint)
	defer x.tellWatchers()
	var err error
	x.output, err = dispatch(ctx, x.call)

	b.mu.Lock()
	pause, expired := x.pause, x.expired
	b.mu.Unlock()
	if pause == nil && errors.Is(err, ErrPause) {
		pause = err
	}
	if pause != nil {
		return x.paused(pause)
	}
	if err != nil && expired != nil {
		err = withCause(expired, err)
	}
	if x.locks.wereLost() {
		err = withCause(errLostWhileRunning, err)
	}
	result := Result{Call: x.call, Output: x.output, Status: statusOf(err), Err: err}
	if b.exec.opts.After == nil {
		return result
	}
	x.tellWatchers() // After may ask, and so let go of the locks
	changed := result
	b.exec.opts.After(ctx, &changed)
	return Result{Call: x.call, Output: changed.Output, Status: statusOf(changed.Err), Err: changed.Err}
}

// withCause returns cause, along with the tool's own error if that adds anything.
func withCause(cause, toolErr error) error {
	if toolErr == nil || errors.Is(cause, toolErr) {
		return cause
	}
	return fmt.Errorf("%w: %w", cause, toolErr)
}

// paused returns the result of a call that met ErrPause. Unless the tool has saved its
// state, whatever it made of that error, such as a text about a denial, is dropped.
func (x *execution) paused(cause error) Result {
	if saved, ok := x.output.Value.(json.RawMessage); ok && len(saved) > 0 && storeValue(saved) != nil {
		return Result{Call: x.call, Output: Output{Text: x.output.Text, Value: saved}, Status: StatusPaused, Err: cause}
	}
	if x.nestedEffects.Load() {
		err := errors.New("the tool could not pause for approval, since running it again would repeat the calls that it has made")
		return Result{Call: x.call, Output: x.output, Status: StatusFailed, Err: err}
	}
	return Result{Call: x.call, Status: StatusPaused, Err: cause}
}

// conclude stores the result before the locks are released. A remote lock can be
// slow to release, and Grace may end meanwhile.
func (x *execution) conclude(f *frame, result Result) {
	b := x.batch
	views := f.account.Views(result.wholeText())
	var known json.RawMessage
	if b.journal.Load() != nil && len(x.Writes) > 0 {
		known = b.seen.Export(x.Writes)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.journal.Load().noteCancellationLocked()
	if x.state == running {
		x.state, x.result, x.views = returned, result, views
		b.journal.Load().noteResultLocked(x.record, known)
	}
}
