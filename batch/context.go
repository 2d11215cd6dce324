package batch

import (
	"context"
	"encoding/json"
	"sync/atomic"

	"github.com/toolbatch/toolbatch/internal/ledger"
)

// A frame is the context of one hook, tool or prompt. It lets go of the call when that
// returns, so a context that the host keeps holds no record and grants nothing.
type frame struct {
	context.Context
	position Position
	exec     *Executor       // nil under Detach
	account  *ledger.Account // what the call shows of files; nil under Detach
	own      ledger.Account  // account points here, except in a prompt, which uses its tool's
	inBefore bool            // it is a Before hook's, or nested in one
	inTurn   bool            // it is a hook's or a prompt's, or nested in one
	ownsTurn bool            // it is a hook's or a prompt's own

	// These are nil once the frame is closed. The other fields never change.
	owner     atomic.Pointer[record]
	execution atomic.Pointer[execution] // nil in Before
}

type frameKey struct{}

func (f *frame) Value(key any) any {
	switch key.(type) {
	case frameKey:
		return f
	case ledger.Key:
		return f.account
	}
	return f.Context.Value(key)
}

func frameOf(ctx context.Context) *frame {
	f, _ := ctx.Value(frameKey{}).(*frame)
	return f
}

// newFrame returns the context for the dispatcher of x, or for Before if x is nil.
func (r *record) newFrame(ctx context.Context, x *execution) *frame {
	b := r.batch
	hook := x == nil
	f := &frame{
		Context: ctx, position: r.position(), exec: b.exec, own: ledger.Account{Ledger: b.seen},
		inBefore: hook || b.inBefore, inTurn: hook || b.inTurn, ownsTurn: hook,
	}
	f.account = &f.own
	f.owner.Store(r)
	f.execution.Store(x)
	return f
}

func (f *frame) close() {
	f.owner.Store(nil)
	f.execution.Store(nil)
}

// record returns the call of a frame that is open, or else nil.
func (f *frame) record() *record {
	if f == nil {
		return nil
	}
	return f.owner.Load()
}

// run returns the running call of a frame that is open, or else nil.
func (f *frame) run() *execution {
	if f == nil {
		return nil
	}
	return f.execution.Load()
}

// A Binding is what preparation found out about a call.
type Binding struct {
	// Access has the kind that was declared, even if the call is scheduled as a
	// barrier, and every declared path, resolved and absolute. A tool should open
	// these, which are the ones that were approved and locked. Do not change the slices.
	//
	// A path that leads to no certain place is cleaned first, and Why says so. A call
	// that names no path has none here, so a permission check must look at the kind too.
	Access
	Position
	// Root is the executor's resolved root.
	Root string
	// Running is true in the dispatcher and Options.After, where the call holds
	// its locks, and false in Options.Before.
	Running bool
	// Resumed is what the tool saved when this call last paused. See [ErrPause].
	Resumed json.RawMessage
}

// Bound returns the binding of call, given the context that a hook or the
// dispatcher received with it. It reports false for any other call, and once
// that hook or dispatcher has returned.
func Bound(ctx context.Context, call Call) (Binding, bool) {
	f := frameOf(ctx)
	r := f.record()
	if r == nil {
		return Binding{}, false
	}
	r.batch.mu.Lock()
	bound := r.call
	binding := Binding{Access: r.Access, Position: f.position, Root: f.exec.opts.Root, Running: f.run() != nil, Resumed: r.resumed}
	r.batch.mu.Unlock()
	if !bound.equal(call) {
		return Binding{}, false
	}
	return binding, true
}

// ExecutorOf returns the executor that passed ctx to a hook or a tool, or nil.
// Since an executor is one agent's, it tells agents apart.
func ExecutorOf(ctx context.Context) *Executor {
	if f := frameOf(ctx); f != nil {
		return f.exec
	}
	return nil
}

// InBefore reports whether ctx comes from Options.Before, directly or through
// nested batches. The model never sees what is read with such a context, say to
// preview a diff.
func InBefore(ctx context.Context) bool {
	f := frameOf(ctx)
	return f != nil && f.inBefore
}
