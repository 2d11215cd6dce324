package batch

import (
	"context"
	"sync"

	"github.com/toolbatch/toolbatch/internal/ledger"
	"github.com/toolbatch/toolbatch/preflight"
)

// Fork returns an executor for a delegate of e's agent, and a context under which
// the delegate's direct tool calls count as its own. ctx is usually from [Detach].
// When it ends, so do the delegate's background commands in package tools.
//
// The fork has e's options. Its events join e's, and its hooks and prompts take
// turns with e's. It has its own dispatcher, which must not be nil, its own sink,
// which may be, its own Limit, and its own record of what the model has seen.
//
// permit, unless nil, says which calls the delegate may make, known tools or not. An
// error rejects the call. It is asked after each declaration, before Options.Before,
// and at the last moment before the call starts, so it must be quick. If e is a fork
// itself, its permit is asked too.
func (e *Executor) Fork(ctx context.Context, dispatch Dispatcher, sink preflight.Sink, permit func(Call, Access) error) (context.Context, *Executor) {
	o := e.opts
	o.Sink = sink
	fork := e.newExecutor(dispatch, o)
	fork.grant = &grant{outer: e.grant, permit: permit}
	fork.seen.Life = ctx
	return ledger.With(preflight.WithSink(ctx, sink), ledger.Direct(&fork.seen)), fork
}

// Drain waits until no call of a fork is running, not even an abandoned one, or
// until ctx ends. Once permit refuses every call, none starts afterwards either.
// On an executor that is no fork it returns nil at once.
func (e *Executor) Drain(ctx context.Context) error {
	g := e.grant
	if g == nil {
		return nil
	}
	g.mu.Lock()
	running, drained := g.running, g.drained
	g.mu.Unlock()
	if running == 0 {
		return nil
	}
	select {
	case <-drained:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// A grant limits the calls of a fork, and counts those that run. A nil grant allows all.
type grant struct {
	outer  *grant
	permit func(Call, Access) error

	mu      sync.Mutex // guards the rest
	running int
	drained chan struct{} // closed when running falls to zero
}

func (g *grant) permits(call Call, access Access) error {
	if g == nil {
		return nil
	}
	if err := g.outer.permits(call, access); err != nil || g.permit == nil {
		return err
	}
	return g.permit(call, access)
}

// enter counts a call that is about to start. That comes before its last permit, so
// that a host which first revokes the permit and then drains cannot miss the call.
func (g *grant) enter() {
	if g == nil {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.running == 0 {
		g.drained = make(chan struct{})
	}
	g.running++
}

func (g *grant) leave() {
	if g == nil {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.running--
	if g.running == 0 {
		close(g.drained)
	}
}
