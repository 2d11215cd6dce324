package batch

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/toolbatch/toolbatch/pathlock"
	"github.com/toolbatch/toolbatch/preflight"
)

// An Executor runs the batches of one agent. It is cheap to make, owns no
// goroutine while idle, needs no closing, and is safe for concurrent use.
type Executor struct {
	dispatch Dispatcher
	opts     Options
	rootKey  string // without a final slash, so "/" is empty
	events   *eventQueue
	loader   atomic.Pointer[preflight.Loader] // the default is made when a sink first needs it
}

// New returns an executor that runs calls through dispatch. opts may be nil.
// New fails only on invalid options or a Root that cannot be resolved; the root
// need not exist.
func New(dispatch Dispatcher, opts *Options) (*Executor, error) {
	if dispatch == nil {
		return nil, errors.New("batch: the dispatcher is nil")
	}
	e := &Executor{dispatch: dispatch}
	if opts != nil {
		e.opts = *opts
	}
	o := &e.opts
	if err := o.validate(); err != nil {
		return nil, fmt.Errorf("batch: %w", err)
	}
	o.setDefaults()
	if o.Wrap != nil {
		e.dispatch = o.Wrap(dispatch)
	}
	if o.Resolver == nil {
		var err error
		if o.Root, err = preflight.ResolveRoot(o.Root); err != nil {
			return nil, fmt.Errorf("batch: root: %w", err)
		}
	}
	if o.Tools = maps.Clone(o.Tools); o.Tools == nil {
		o.Tools = DefaultTools()
	}
	if o.Limiter == nil {
		o.Limiter = semaphore.NewWeighted(int64(o.Limit))
	}
	if o.OnEvent != nil {
		e.events = &eventQueue{handle: o.OnEvent}
	}
	e.rootKey = strings.TrimRight(preflight.Key(o.Root), "/")
	if o.Sink != nil && o.Instructions != nil {
		theirs := o.Instructions.Root().Name
		if !pathlock.Conflict([]pathlock.Claim{{Path: preflight.Key(theirs)}}, []pathlock.Claim{{Path: e.rootKey, Write: true}}) {
			return nil, fmt.Errorf("batch: Instructions is a loader for %q, which has no file of the root %q", theirs, o.Root)
		}
	}
	e.loader.Store(o.Instructions)
	return e, nil
}

// Run runs the calls of a whole response and returns one result for each, in
// the same order. It is [Executor.Begin], [Batch.Add] for each call, and
// [Batch.Finish] with no error.
func (e *Executor) Run(ctx context.Context, calls []Call) []Result {
	b := e.Begin(ctx)
	b.add(calls, true)
	return b.Finish(nil)
}

// NewPrompt forgets the cached instruction files, so that changes made outside
// the executor are seen. Call it when the user sends a new prompt.
func (e *Executor) NewPrompt() {
	if loader := e.loader.Load(); loader != nil {
		loader.Reset()
	}
}
