package batch

import (
	"errors"
	"fmt"
)

// A Result is the outcome of one call.
type Result struct {
	// Call is the call as it ran, after any rewriting by Options.Before.
	Call   Call
	Output Output
	Status Status
	// Err is nil exactly when Status is [StatusSucceeded].
	Err error
	// Budget is the result's share of Options.Budget. It is zero unless Text is cut.
	Budget int
}

// Text returns what to tell the model: the output's text, then the error, if any.
// Past Budget it keeps the start and the end, and says how much is gone.
func (r Result) Text() string {
	text := r.wholeText()
	head, tail := cutPoints(text, r.Budget)
	if head == tail {
		return text
	}
	return text[:head] + fmt.Sprintf(cutNote, tail-head) + text[tail:]
}

func (r Result) wholeText() string {
	if r.Err == nil {
		return r.Output.Text
	}
	message := errorText(r.Err)
	if r.Output.Text == "" || r.Output.Text == message {
		return message
	}
	return r.Output.Text + "\n" + message
}

// errorText is err.Error, except that it survives a nil pointer in a tool's error.
func errorText(err error) string { return fmt.Sprint(err) }

// A Status says how a call ended.
type Status uint8

// The ways in which a call ends. The zero Status is none of them.
const (
	// StatusSucceeded means that the tool ran and returned no error.
	StatusSucceeded Status = iota + 1
	// StatusFailed means that the tool ran, and that it or Options.After
	// returned an error or panicked, or that its lock was lost.
	StatusFailed
	// StatusRejected means that the tool did not run, because of its arguments,
	// a limit, Options.Before, the journal, or a lock or slot that could not be had.
	StatusRejected
	// StatusSkipped means that the tool did not run, because of [Stop], a
	// response that broke off, Options.SkipAfterFailure, or an abandoned call that it waited for.
	StatusSkipped
	// StatusCanceled means that the tool did not run, because the context ended.
	StatusCanceled
	// StatusAbandoned means that the tool, or a hook, had not returned when
	// Options.Grace ended, or that the journal has its start and no result.
	// Its outcome is unknown, and it may still be running.
	StatusAbandoned
	// StatusPaused means that the call, or one that it waits for, met [ErrPause].
	// It is no answer for the model: [Executor.Resume] runs the call from its start.
	StatusPaused
)

var statusNames = []string{"pending", "succeeded", "failed", "rejected", "skipped", "canceled", "abandoned", "paused"}

func statusOf(err error) Status {
	if err != nil {
		return StatusFailed
	}
	return StatusSucceeded
}

// Ran reports whether the tool is known to have been called and to have returned.
func (s Status) Ran() bool { return s == StatusSucceeded || s == StatusFailed }

// String returns the status as a lower-case word.
func (s Status) String() string { return nameOf(s, statusNames...) }

func nameOf[T ~uint8](value T, names ...string) string {
	if int(value) < len(names) {
		return names[value]
	}
	return fmt.Sprintf("%T(%d)", value, uint8(value))
}

var (
	// ErrStopped is wrapped by the error of each call that [Stop] skipped.
	ErrStopped = errors.New("the batch was stopped")
	// ErrLockTimeout is wrapped by the error of a call that waited longer than Options.LockTimeout.
	ErrLockTimeout = errors.New("timed out waiting for a lock")
	// ErrTimeout is wrapped, along with context.DeadlineExceeded, by the error of a call that
	// outlasted its timeout and then failed or was abandoned.
	ErrTimeout = errors.New("the call timed out")
	// ErrPause pauses a call when Options.Before or a prompt of [Ask] returns it,
	// wrapped or not. That call and all that wait for it get [StatusPaused], the
	// others go on, and nothing is held once the batch has finished.
	//
	// A tool may return it too, as when a batch nested in it has paused. An
	// Output.Value of type json.RawMessage then comes back as Binding.Resumed, and
	// Output.Text, which should say what the tool has done so far, stays in the result if
	// the call never runs again. Without such a value, a tool whose nested calls have had
	// effects fails instead, since running it again would repeat them.
	ErrPause = errors.New("paused")
)
