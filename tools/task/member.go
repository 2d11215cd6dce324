package task

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/preflight"
)

// A member is one agent of a team: the parent, or a delegate.
type member struct {
	team *Team
	grant
	depth int

	closed    bool        // it starts no more delegates and, if it is one, no more calls
	delegates []*delegate // those it started, oldest first
	changed   chan struct{}
	calls     sync.WaitGroup // running calls of a delegate
}

func (m *member) dispatch(ctx context.Context, call batch.Call) (batch.Output, error) {
	if tool, ok := m.team.tools[call.Name]; ok {
		job, err := tool.Job(ctx, call)
		if err != nil {
			return batch.Output{}, err
		}
		return job.Run(ctx, m)
	}
	return m.team.dispatch(ctx, call)
}

// newExecutor returns the executor of a delegate.
func (m *member) newExecutor(sink preflight.Sink) (*batch.Executor, error) {
	base := &m.team.base
	opts := *base
	opts.Sink, opts.Wrap, opts.Tools = sink, m.guard, make(map[string]batch.Tool, len(base.Tools))
	for name, declare := range base.Tools {
		opts.Tools[name] = m.restrict(declare)
	}
	for _, name := range m.tools {
		opts.Tools[name] = m.restrict(base.Tools[name])
	}
	if base.Before != nil {
		opts.Before = func(ctx context.Context, call *batch.Call) error {
			// The user is not asked about a call that could not run anyway.
			if err := m.admit(call.Name); err != nil {
				return err
			}
			if err := base.Before(ctx, call); err != nil {
				return err
			}
			return m.admit(call.Name)
		}
	}
	return batch.New(m.dispatch, &opts)
}

// admit returns why the delegate may not call a tool.
func (m *member) admit(name string) error {
	m.team.mu.Lock()
	defer m.team.mu.Unlock()
	return m.refusal(name)
}

// beginCall is admit for a call that now runs, and must end with m.calls.Done.
func (m *member) beginCall(name string) error {
	m.team.mu.Lock()
	defer m.team.mu.Unlock()
	err := m.refusal(name)
	if err == nil {
		m.calls.Add(1)
	}
	return err
}

func (m *member) refusal(name string) error {
	switch limit := m.team.opts.MaxDepth; {
	case m.closed:
		return errors.New("not run: this agent has been stopped")
	case m.depth >= limit && isOwn(name):
		return fmt.Errorf("this agent cannot use %q, since delegates nest at most %d deep; do the work yourself", name, limit)
	}
	return m.permit(name)
}

// restrict returns a declaration that rejects whatever the delegate may not do. The
// executor declares a rewritten call again, so Before cannot widen the grant.
func (m *member) restrict(declare batch.Tool) batch.Tool {
	return func(call batch.Call) (access batch.Access, err error) {
		if err = m.admit(call.Name); err == nil && declare != nil {
			access, err = declare(call)
		}
		if err == nil && m.readOnly && !isRead(access) && !isOwn(call.Name) {
			err = fmt.Errorf("this agent is read-only, and this %s call might not be: check its arguments, or leave the change to your report", call.Name)
		}
		return access, err
	}
}

// guard goes around the host's middleware, which may serve a name itself. An
// undeclared name has met no other check.
func (m *member) guard(next batch.Dispatcher) batch.Dispatcher {
	if wrap := m.team.base.Wrap; wrap != nil {
		next = wrap(next)
	}
	return func(ctx context.Context, call batch.Call) (batch.Output, error) {
		if err := m.beginCall(call.Name); err != nil {
			return batch.Output{}, err
		}
		defer m.calls.Done()
		return next(ctx, call)
	}
}
