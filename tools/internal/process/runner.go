package process

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"syscall"
	"time"
)

// A Command is what to run, and how.
type Command struct {
	Line string
	Dir  string
	Env  []string
	// Timeout is how long the shell may run; zero is for ever. See [clock].
	Timeout time.Duration
	// Background says that the command would overlap others in a plain loop too.
	Background bool
	// Until, unless nil, stops the command when it ends.
	Until context.Context
	// ReadOnly promises that the command changes nothing, so git needs no lock.
	ReadOnly bool
	// SeparateStderr gives standard error a pipe of its own, which loses the
	// order of the two streams.
	SeparateStderr bool
	// Watch is as for [Capture.Watch], and may be nil.
	Watch func(string)
}

// A Runner starts commands and owns what they leave running. It is safe for
// concurrent use, and has no goroutine while no command has a process.
type Runner struct {
	groups *groups
	load   load

	closing context.Context
	stop    context.CancelFunc
	active  sync.WaitGroup
}

// NewRunner fails if the machine has no shell.
func NewRunner() (*Runner, error) {
	shell, err := findShell()
	if err != nil {
		return nil, err
	}
	r := &Runner{groups: newGroups(shell)}
	r.closing, r.stop = context.WithCancel(context.Background())
	return r, nil
}

// Start starts a command. It must not be called during or after Close.
func (r *Runner) Start(c Command) (_ *Process, err error) {
	p := &Process{exited: make(chan struct{}), done: make(chan struct{}), gone: make(chan struct{})}
	defer func() {
		if err != nil {
			p.release()
		}
	}()
	if c.ReadOnly && mayLockIndex(c.Line) {
		p.scratch, c.Env = spareIndex(c.Env)
	}
	// With pipes of our own, Wait returns when the shell does, whoever else holds them.
	stdout, err := p.pipe(&p.Stdout, c.Watch)
	if err != nil {
		return nil, err
	}
	defer stdout.Close()
	stderr := stdout
	if c.SeparateStderr {
		stderr, err = p.pipe(&p.Stderr, c.Watch)
		if err != nil {
			return nil, err
		}
		defer stderr.Close()
	}
	p.group, err = r.groups.start(c, stdout, stderr)
	if errors.Is(err, syscall.E2BIG) {
		return nil, errors.New("the command is longer than the system allows; Write it to a file, and run that")
	}
	if err != nil {
		return nil, fmt.Errorf("the command could not start: %w", err)
	}
	p.stopping, p.stop = context.WithCancel(r.closing)
	if c.Until != nil {
		forget := context.AfterFunc(c.Until, p.stop)
		context.AfterFunc(p.stopping, func() { forget() })
	}
	clock := r.load.newClock(c)
	r.active.Go(func() { p.supervise(clock) })
	return p, nil
}

// pipe returns a file for the command, whose content goes to capture.
func (p *Process) pipe(capture *Capture, watch func(string)) (*os.File, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	capture.Watch(watch)
	drained := make(chan struct{})
	p.streams = append(p.streams, stream{r, drained})
	go func() {
		defer close(drained)
		_, _ = io.Copy(capture, r) // it ends with the pipe
	}()
	return w, nil
}

// Close ends every process that the commands started, and waits for that.
func (r *Runner) Close() {
	r.stop()
	r.active.Wait()
	r.groups.close()
}

// ErrTimedOut and ErrStopped say why a shell did not end by itself.
var (
	ErrTimedOut = errors.New("timed out")
	ErrStopped  = errors.New("stopped")
)
