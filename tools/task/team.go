package task

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/toolbatch/toolbatch/batch"
)

// A Team is a parent agent and its delegates. It is safe for concurrent use,
// and owns no goroutine while no delegate runs.
type Team struct {
	dispatch batch.Dispatcher
	base     batch.Options // of the parent's executor, from which the others are forked
	opts     Options
	tools    map[string]*tool
	parent   *member
	exec     *batch.Executor

	mu      sync.Mutex // also guards every member and delegate
	started int
	running int
}

// New returns a team whose agents all run their calls through dispatch, with
// the options base, which may be nil. The team declares and runs Task, TaskWait,
// TaskList and TaskStop itself.
//
// The agents share base's root, tools, hooks, Locker, Limiter and cache of
// instruction files. Before and the prompts of [batch.Ask] run one at a time in the
// whole team, and so does OnEvent. Limit applies to each agent, and Sink to the parent alone.
func New(dispatch batch.Dispatcher, base *batch.Options, opts Options) (*Team, error) {
	t := &Team{dispatch: dispatch, base: *cmp.Or(base, &batch.Options{}), opts: opts}
	if err := t.init(); err != nil {
		return nil, fmt.Errorf("task: %w", err)
	}
	return t, nil
}

func (t *Team) init() (err error) {
	if t.dispatch == nil {
		return errors.New("the dispatcher is nil")
	}
	if err := t.opts.complete(); err != nil {
		return err
	}
	base := &t.base
	if base.Resolver != nil && base.Instructions == nil && t.opts.NewSink != nil {
		return errors.New("with a Resolver, NewSink needs Instructions, since the default loader reads the local disk")
	}
	base.Tools = maps.Clone(base.Tools)
	if base.Tools == nil {
		base.Tools = batch.DefaultTools()
	}
	if err := t.addTools(); err != nil {
		return err
	}
	t.parent = &member{team: t, grant: grant{all: true}}
	t.exec, err = batch.New(t.parent.dispatch, base)
	if err == nil {
		t.base = t.exec.Options()
	}
	return err
}

// Executor returns the parent's executor.
func (t *Team) Executor() *batch.Executor { return t.exec }

// Definitions describes the four tools, for the model. A delegate should be
// offered those that [Agent.Tools] names.
func (t *Team) Definitions() []batch.Definition {
	definitions := make([]batch.Definition, len(ownNames))
	for i, name := range ownNames {
		definitions[i] = t.tools[name].Definition
		definitions[i].Schema = slices.Clone(definitions[i].Schema)
	}
	return definitions
}

// List returns the parent's delegates that are running or remembered, oldest first.
func (t *Team) List() []Status {
	t.mu.Lock()
	defer t.mu.Unlock()
	return statusesLocked(t.parent.delegates)
}

// Stop stops all running delegates, as when the user interrupts, and returns
// when their running calls have drained and they have settled. Their reports
// can still be read, and the parent may start others.
//
// Delegates outlive the context of the batch that started them, so canceling
// that stops none. A delegate or a call that ignores its own context is given
// up after twice the Grace of the batch options, and its report says so. That
// includes a delegate's hook or tool that calls Stop: use "go team.Stop()" there.
func (t *Team) Stop() { t.parent.stopDelegates() }

// Close is Stop, except that no delegate can start afterwards. It returns nil.
func (t *Team) Close() error {
	t.mu.Lock()
	t.parent.closed = true
	t.mu.Unlock()
	t.Stop()
	return nil
}
