package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"modernc.org/libc"
	lib "modernc.org/libquickjs"
)

// The errors of a script that was stopped at a limit.
var (
	ErrMemory = errors.New("out of memory")
	ErrTime   = errors.New("out of time")
)

// lastPoll is how long a script that is out of time has to reach a poll.
const lastPoll = 50 * time.Millisecond

// A Program is a script and its surroundings.
type Program struct {
	Prelude *Prelude
	// Code is the body of an async function.
	Code string
	// Host takes three strings from the prelude. An error ends the script, which cannot catch it.
	Host func(op, first, second string) (string, error)

	// Memory is the size of the heap, and Time how long the script may run outside Host.
	Memory int
	Time   time.Duration
}

// A HostError is an error of Program.Host.
type HostError struct {
	Err error
	// Stack is the script's stack trace at that moment.
	Stack string
}

func (e *HostError) Error() string { return e.Err.Error() }

func (e *HostError) Unwrap() error { return e.Err }

// A machine is one run of a program. Only expire and stop are called from other goroutines.
type machine struct {
	Program
	memory           []byte
	heap             *heap
	tls              *libc.TLS
	runtime, context uintptr
	file             lib.TJSAtom // File; 0 until the engine has booted
	undefined        value
	rejections       map[uintptr]rejection // by promise
	rejected         int
	timer            *time.Timer
	since            time.Time   // when the timer was last set to Time
	late             atomic.Bool // the timer has fired

	mu      sync.Mutex // guards the rest
	stopped error
	closed  bool
}

// machines lets a callback find its machine by the *libc.TLS that it is given.
var machines sync.Map

func machineOf(tls *libc.TLS) *machine {
	m, _ := machines.Load(tls)
	return m.(*machine)
}

// A halt is the panic with which a callback leaves the engine for good.
type halt struct{ err error }

// Run runs p on the calling goroutine until it has nothing left to do. When ctx ends
// it returns the cause at once, or as soon as Host has returned.
func Run(ctx context.Context, p Program) (err error) {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	memory, err := mapMemory(p.Memory)
	if err != nil {
		return fmt.Errorf("no memory for the script: %w", err)
	}
	m := &machine{Program: p, memory: memory, heap: newHeap(uintptr(p.Memory)), tls: libc.NewTLS()}
	machines.Store(m.tls, m)
	m.since, m.timer = time.Now(), time.AfterFunc(p.Time, m.expire)
	defer context.AfterFunc(ctx, func() { m.stop(context.Cause(ctx)) })()
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		stopped := m.close()
		switch value := recover().(type) {
		case nil:
		case halt:
			err = value.err
		default:
			err = cmp.Or(stopped, fmt.Errorf("the JavaScript engine failed: %v", value))
		}
	}()
	m.run()
	return nil
}

// expire lets the script stop at its next poll, where its line is known. One that
// is inside a built-in function may never get there.
func (m *machine) expire() {
	m.late.Store(true)
	time.AfterFunc(lastPoll, func() { m.stop(ErrTime) })
}

// stop makes the engine fault at its next access of the heap.
func (m *machine) stop(cause error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	// Once closed, the addresses may belong to something else.
	if m.stopped == nil && !m.closed {
		m.stopped = cause
		_ = revokeMemory(m.memory) // a whole mapping of our own, which cannot be refused
	}
}

func (m *machine) close() (stopped error) {
	m.timer.Stop()
	machines.Delete(m.tls)
	m.tls.Close()
	m.mu.Lock()
	defer m.mu.Unlock()
	m.closed = true
	_ = unmapMemory(m.memory)
	return m.stopped
}

// callHost stops the clock meanwhile.
func (m *machine) callHost(op, first, second string) (string, error) {
	if !m.timer.Stop() {
		panic(m.atLimit(ErrTime))
	}
	m.Time -= time.Since(m.since)
	defer func() {
		m.since = time.Now()
		m.timer.Reset(m.Time)
	}()
	return m.Host(op, first, second)
}
