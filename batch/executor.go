package batch

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/toolbatch/toolbatch/internal/ledger"
	"github.com/toolbatch/toolbatch/pathlock"
	"github.com/toolbatch/toolbatch/preflight"
)

// An Executor runs the batches of one agent. It is cheap to make, owns no
// goroutine while idle, needs no closing, and is safe for concurrent use.
type Executor struct {
	*team
	dispatch Dispatcher
	opts     Options
	limiter  Limiter
	seen     ledger.Ledger // what the agent's model has seen of files
	grant    *grant        // nil unless the executor is a fork
}

// A team is what an executor shares with its forks.
type team struct {
	roots   roots
	prompts *turn
	events  *eventQueue                      // nil without a handler
	loader  atomic.Pointer[preflight.Loader] // the default is made when a sink first needs it
}

// New returns an executor that runs calls through dispatch. opts may be nil.
// New fails only on invalid options or a root that cannot be resolved; a root
// need not exist.
func New(dispatch Dispatcher, opts *Options) (*Executor, error) {
	if dispatch == nil {
		return nil, errors.New("batch: the dispatcher is nil")
	}
	var o Options
	if opts != nil {
		o = *opts
	}
	if err := o.validate(); err != nil {
		return nil, fmt.Errorf("batch: %w", err)
	}
	o.setDefaults()
	o.Tools, o.Roots = maps.Clone(o.Tools), slices.Clone(o.Roots)
	if o.Tools == nil {
		o.Tools = DefaultTools()
	}
	if err := o.resolveRoots(); err != nil {
		return nil, fmt.Errorf("batch: root: %w", err)
	}
	t := &team{roots: newRoots(&o), prompts: newTurn(nil)}
	if o.Sink != nil && o.Instructions != nil {
		theirs := o.Instructions.Root().Name
		if !pathlock.Conflict([]pathlock.Claim{{Path: preflight.Key(theirs)}}, []pathlock.Claim{{Path: t.roots[0], Write: true}}) {
			return nil, fmt.Errorf("batch: Instructions is a loader for %q, which has no file of the root %q", theirs, o.Root)
		}
	}
	if o.OnEvent != nil {
		t.events = &eventQueue{handle: o.OnEvent}
	}
	t.loader.Store(o.Instructions)
	return t.newExecutor(dispatch, o), nil
}

func (o *Options) resolveRoots() (err error) {
	if o.Resolver != nil {
		return nil
	}
	for i, dir := range o.Roots {
		o.Roots[i], err = preflight.ResolveRoot(dir)
		if err != nil {
			return err
		}
	}
	o.Root, err = preflight.ResolveRoot(o.Root)
	return err
}

func (t *team) newExecutor(dispatch Dispatcher, o Options) *Executor {
	e := &Executor{team: t, dispatch: dispatch, opts: o, limiter: o.Limiter}
	if o.Wrap != nil {
		e.dispatch = o.Wrap(dispatch)
	}
	if e.limiter == nil {
		e.limiter = semaphore.NewWeighted(int64(o.Limit))
	}
	return e
}

// Options returns a copy of the executor's options, with the defaults filled in and the roots resolved.
func (e *Executor) Options() Options {
	o := e.opts
	o.Tools, o.Roots = maps.Clone(o.Tools), slices.Clone(o.Roots)
	return o
}

// Run runs the calls of a whole response and returns one result for each, in
// the same order. It is [Executor.Begin], [Batch.Add] for each call, and
// [Batch.Finish] with no error.
func (e *Executor) Run(ctx context.Context, calls []Call) []Result {
	b := e.Begin(ctx)
	return b.finish(b.newRecords(calls), nil)
}

// NewPrompt forgets the cached instruction files, so that changes made outside
// the executor are seen. Call it when the user sends a new prompt.
func (e *Executor) NewPrompt() {
	if loader := e.loader.Load(); loader != nil {
		loader.Reset()
	}
}
