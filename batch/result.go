package batch

import (
	"errors"
	"fmt"
	"runtime/debug"
)

// A Result is the outcome of one call.
type Result struct {
	// Call is the call as it ran, after any rewriting by Options.Before.
	Call   Call
	Output Output
	Status Status
	// Err is nil exactly when Status is [StatusSucceeded].
	Err error
}

// Text returns what to tell the model: the output's text, then the error, if any.
func (r Result) Text() string {
	switch {
	case r.Err == nil:
		return r.Output.Text
	case r.Output.Text == "" || r.Output.Text == r.Err.Error():
		return r.Err.Error()
	}
	return r.Output.Text + "\n" + r.Err.Error()
}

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
	// a limit, Options.Before, or a lock or slot that could not be had.
	StatusRejected
	// StatusSkipped means that the tool did not run, because of [Stop], a
	// response that broke off, or Options.SkipAfterFailure.
	StatusSkipped
	// StatusCanceled means that the tool did not run, because the context ended.
	StatusCanceled
	// StatusAbandoned means that the tool, or a hook, had not returned when
	// Options.Grace ended. Its outcome is unknown, and it may still be running.
	StatusAbandoned
)

// Ran reports whether the tool is known to have been called and to have returned.
func (s Status) Ran() bool { return s == StatusSucceeded || s == StatusFailed }

// String returns the status as a lower-case word.
func (s Status) String() string {
	return nameOf(s, "pending", "succeeded", "failed", "rejected", "skipped", "canceled", "abandoned")
}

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

	errEarlierFailed = errors.New("not run: an earlier call that it depends on did not succeed")
)

// A PanicError is the error of a call whose tool or hook panicked or called [runtime.Goexit].
type PanicError struct {
	// Value is what was passed to panic, and nil after Goexit.
	Value any
	// Stack is the trace of the goroutine. Error leaves it out, since a model reads that text.
	Stack []byte
}

// newPanicError must be called from a deferred function, to see the stack that panicked.
func newPanicError(value any) error { return &PanicError{Value: value, Stack: debug.Stack()} }

// Error describes the panic.
func (e *PanicError) Error() string {
	if e.Value == nil {
		return "runtime.Goexit was called"
	}
	return fmt.Sprint("panic: ", e.Value)
}

// Unwrap returns Value if it is an error.
func (e *PanicError) Unwrap() error {
	err, _ := e.Value.(error)
	return err
}
