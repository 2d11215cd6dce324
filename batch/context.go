package batch

import (
	"context"
	"sync/atomic"
)

// A frame is the context of one hook or tool. It lets go of the call when that
// returns, so a context that the host keeps holds no record and grants nothing.
type frame struct {
	context.Context
	position Position
	exec     *Executor
	running  bool
	inBefore bool
	owner    atomic.Pointer[record]
}

type frameKey struct{}

func (f *frame) Value(key any) any {
	if key == (frameKey{}) {
		return f
	}
	return f.Context.Value(key)
}

func frameOf(ctx context.Context) *frame {
	f, _ := ctx.Value(frameKey{}).(*frame)
	return f
}

func (r *record) newFrame(ctx context.Context, running bool) *frame {
	f := &frame{Context: ctx, position: r.position(), exec: r.batch.exec, running: running, inBefore: !running || r.batch.inBefore}
	f.owner.Store(r)
	return f
}

func (f *frame) close() { f.owner.Store(nil) }

func (f *frame) record() *record {
	if f == nil {
		return nil
	}
	return f.owner.Load()
}

// nest ties a new batch to the call whose context it was begun with.
func (b *Batch) nest(f *frame) {
	if f == nil {
		return
	}
	b.parent, b.inBefore = f.position, f.inBefore
	r := f.record()
	if r == nil {
		return
	}
	b.hold = r.batch.hold
	if f.running {
		if r.hold != nil {
			b.hold = r.hold
		}
		b.caller = r
		r.lendSlot()
	}
}

// A Binding is what preparation found out about a call.
type Binding struct {
	// Access has the call's kind and its resolved, absolute paths. A tool should
	// open these, which are the ones that were approved and locked. Do not change the slices.
	//
	// If a path leads to no certain place, the kind is KindBarrier and that path is
	// only a guess. A call that names no path has none here, so a permission check
	// must look at the kind as well.
	Access
	Position
	// Root is the executor's resolved root.
	Root string
	// Running is true in the dispatcher and Options.After, where the call holds
	// its locks, and false in Options.Before.
	Running bool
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
	bound, access := r.call, r.Access
	r.batch.mu.Unlock()
	if !bound.equal(call) {
		return Binding{}, false
	}
	return Binding{Access: access, Position: f.position, Root: f.exec.opts.Root, Running: f.running}, true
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
// preview a diff, so a tool that tracks what the model has seen must leave it out.
func InBefore(ctx context.Context) bool {
	f := frameOf(ctx)
	return f != nil && f.inBefore
}
