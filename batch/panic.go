package batch

import (
	"fmt"
	"runtime/debug"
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

// contain runs the host's code, and turns a panic or a Goexit into an error. It
// uses another goroutine, since a Goexit cannot be stopped.
func contain(f func() error) error {
	done := make(chan error)
	go func() {
		var err error
		returned := false
		defer func() {
			if !returned {
				err = newPanicError(recover())
			}
			done <- err
		}()
		err = f()
		returned = true
	}()
	return <-done
}
