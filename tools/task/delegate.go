package task

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/preflight"
)

// ErrStopped is the cause with which a stopped delegate's context ends.
var ErrStopped = errors.New("the delegate was stopped")

// A delegate is the record of one sub-agent. The team's mutex guards it.
type delegate struct {
	Status
	self    *member                 // nil once settled
	cancel  context.CancelCauseFunc // nil once settled
	settled chan struct{}
	read    bool // the model has seen its report
}

type outcome struct {
	report string
	err    error
}

// start starts a delegate of m's, for the Task call that was given ctx.
func (m *member) start(ctx context.Context, kind Kind, args taskArgs) (Status, error) {
	t := m.team
	self := &member{team: t, depth: m.depth + 1}
	self.grant = m.narrow(kind, self.depth < t.opts.MaxDepth, t.base.Tools)

	t.mu.Lock()
	switch {
	case ctx.Err() != nil:
		// Under the mutex, or a Stop that follows the cancellation could miss this delegate.
		t.mu.Unlock()
		return Status{}, ctx.Err()
	case m.closed:
		t.mu.Unlock()
		return Status{}, errors.New("no task can start, since the agent is shutting down")
	case t.running >= t.opts.MaxRunning:
		defer t.mu.Unlock()
		return Status{}, m.atLimitLocked()
	}
	t.running++
	t.started++
	status := Status{ID: fmt.Sprint("task-", t.started), Kind: kind.Name, Description: cut(args.Description, maxDescription), State: Running}
	own, cancel := context.WithCancelCause(batch.Detach(ctx))
	d := &delegate{Status: status, self: self, cancel: cancel, settled: make(chan struct{})}
	m.delegates = append(m.delegates, d)
	t.mu.Unlock()

	release := func() {}
	if !self.readOnly {
		release = batch.Started(ctx)
	}
	agent := &Agent{
		ID: status.ID, Kind: kind.Name, Description: args.Description, Prompt: args.Prompt, Model: args.Model, Depth: self.depth,
		Tools: slices.Clone(self.tools), ReadOnly: self.readOnly, Transcript: new(preflight.Transcript),
	}
	go func() {
		state, result := d.supervise(own, self, agent)
		m.settle(d, state, result, release)
	}()
	return status, nil
}

// atLimitLocked tells the model what it can do about MaxRunning. An agent can wait only for its own tasks.
func (m *member) atLimitLocked() error {
	limit := m.team.opts.MaxRunning
	if countSettledLocked(m.delegates) == len(m.delegates) {
		return fmt.Errorf("other agents are running %d tasks, which is the limit, and none is yours to wait for; do the work yourself", limit)
	}
	return fmt.Errorf("%d tasks are running, which is the limit. Wait for one with TaskWait or stop one with TaskStop, then try again", limit)
}

// supervise runs the delegate, and returns when all that it began has ended.
func (d *delegate) supervise(ctx context.Context, self *member, agent *Agent) (State, outcome) {
	t := self.team
	returned := make(chan outcome, 1)
	go self.run(ctx, agent, returned)
	select {
	case result := <-returned:
		returned <- result // it is taken again below, where a stopped delegate's is waited for
	case <-ctx.Done():
	}
	stopped := ctx.Err() != nil

	// Whatever Run has left behind is stopped too.
	t.mu.Lock()
	d.stopLocked()
	t.mu.Unlock()

	// The executor gives up on a call after one Grace; Run has another in which to return.
	patience := 2 * t.base.Grace
	late, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	self.stopDelegates()
	result, ok := receive(late, returned)
	if !ok {
		return Stopped, outcome{err: fmt.Errorf("%w, but had not returned after %v", ErrStopped, patience)}
	}
	t.mu.Lock()
	exec := self.exec
	t.mu.Unlock()
	if exec != nil && exec.Drain(late) != nil {
		result.err = errors.Join(result.err, errors.New("a tool call was still running, and its outcome is unknown"))
	}
	switch {
	case stopped:
		return Stopped, result
	case result.err != nil:
		return Failed, result
	}
	return Completed, result
}

// receive prefers a value that is ready to a deadline that has passed.
func receive(ctx context.Context, c <-chan outcome) (value outcome, ok bool) {
	select {
	case value = <-c:
		return value, true
	case <-ctx.Done():
	}
	select {
	case value = <-c:
		return value, true
	default:
		return value, false
	}
}

// run calls the host's code, and sends one outcome however that ends.
func (m *member) run(ctx context.Context, agent *Agent, returned chan<- outcome) {
	var result *outcome
	defer func() {
		if result == nil {
			result = &outcome{err: &batch.PanicError{Value: recover(), Stack: debug.Stack()}}
		}
		returned <- *result
	}()
	t := m.team
	var sink preflight.Sink
	if t.opts.NewSink != nil {
		sink = t.opts.NewSink(agent)
	} else if t.base.Sink != nil {
		sink = agent.Transcript
	}
	ctx, agent.Executor = t.exec.Fork(context.WithValue(ctx, agentKey{}, agent), m.dispatch, sink, m.permit)
	t.mu.Lock()
	m.exec = agent.Executor
	t.mu.Unlock()
	report, err := t.opts.Run(ctx, agent)
	result = &outcome{report, err}
}

func (d *delegate) stopLocked() {
	if d.State == Running {
		d.self.closed = true
		d.cancel(ErrStopped)
		for _, nested := range d.self.delegates {
			nested.stopLocked()
		}
	}
}

// stopDelegates stops m's delegates, and waits for them to settle.
func (m *member) stopDelegates() {
	m.team.mu.Lock()
	delegates := slices.Clone(m.delegates)
	for _, d := range delegates {
		d.stopLocked()
	}
	m.team.mu.Unlock()
	for _, d := range delegates {
		<-d.settled
	}
}

// settle publishes the outcome of m's delegate d.
func (m *member) settle(d *delegate, state State, result outcome, release func()) {
	t := m.team
	report := cut(result.report, t.opts.MaxReport)
	t.mu.Lock()
	defer t.mu.Unlock()
	m.evictLocked()
	d.State, d.Report, d.Err = state, report, result.err
	d.self, d.cancel = nil, nil
	t.running--
	// Under the mutex, so that nobody sees the batch released and the record running, or the reverse.
	release()
	close(d.settled)
	if m.changed != nil {
		close(m.changed)
		m.changed = nil
	}
}
