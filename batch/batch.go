package batch

import (
	"bytes"
	"context"
	"fmt"
	"iter"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

var batchCount atomic.Uint64

// A Batch is the calls of one response, run while the response streams.
// Its methods are safe for concurrent use.
type Batch struct {
	exec     *Executor
	ctx      context.Context
	id       uint64
	parent   Position
	caller   *record // the call whose slot is lent to this batch
	hold     *hold   // the locks that this batch is nested under
	rules    *rules  // nil without a sink
	inBefore bool    // it was begun, perhaps indirectly, by a Before hook

	// Only preparation uses these.
	folder lastFolder
	fences []*record // barriers, delegates and controls that it has not yet waited for

	group      errgroup.Group
	stopCancel func() bool

	mu               sync.Mutex
	progress         sync.Cond // for preparation and Results: a call finished or settled, or the batch halted or ended
	idle             sync.Cond // for Finish: every call has finished
	calls            []*record
	plan             planner
	prepared         int     // calls before this one have been taken by preparation
	leading          int     // calls before this one have finished
	ready, lastReady *record // the queue for workers
	seekers          int     // workers that are about to look at it
	stopErr          error   // why the calls after stopAfter do not start
	stopAfter        int
	preparing        bool // the preparation goroutine is running
	complete         bool // the response has ended
	finishing        bool // Finish has been called
	ended            bool // Finish has done its work
	abandoning       bool // a goroutine was left behind, so the group is not waited for
}

// Begin starts a batch, to which the calls of a response are added as they
// arrive. The caller must call [Batch.Finish].
//
// When ctx ends, nothing new starts. A running write keeps a live context for
// Options.Grace, since a canceled request may still land; other calls see their
// context end at once. A call that returns in time reports its real result.
//
// A tool may begin a batch with the context that it was given, on any executor.
// It gives up its slot until that batch is finished. If it holds locks, a nested
// call uses those in place of its own executor's Locker. It is rejected if it is
// a delegate or a control, or declares a path or mode that they do not cover,
// since a holder that queued for more could deadlock.
func (e *Executor) Begin(ctx context.Context) *Batch {
	b := &Batch{exec: e, id: batchCount.Add(1), plan: planner{exec: e, explain: e.events != nil}}
	b.progress.L, b.idle.L = &b.mu, &b.mu
	b.ctx, b.rules = e.newRules(ctx)
	b.nest(frameOf(ctx))
	b.emit(EventBegin, nil)
	if ctx.Done() != nil {
		b.stopCancel = context.AfterFunc(ctx, func() {
			b.mu.Lock()
			defer b.mu.Unlock()
			b.sweep()
		})
	}
	return b
}

// Add appends a complete call, and copies its Args. It never waits for a hook or
// a tool. A read starts as soon as the policy allows; any other kind, and what
// waits for it, starts at Finish, unless Options.EagerEffects is set.
//
// Add panics after Finish has been called.
func (b *Batch) Add(call Call) { b.add([]Call{call}, false) }

func (b *Batch) add(calls []Call, last bool) {
	records := make([]record, len(calls))
	for i, call := range calls {
		if len(call.Args) <= b.exec.opts.MaxArgBytes {
			call.Args = bytes.Clone(call.Args)
		}
		records[i].batch, records[i].call = b, call
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.complete {
		panic("batch: Add after Finish")
	}
	b.calls = slices.Grow(b.calls, len(records))
	for i := range records {
		r := &records[i]
		r.index, b.calls = len(b.calls), append(b.calls, r)
		r.emit(EventAdded, nil)
		if r.index >= b.exec.opts.MaxCalls {
			r.refuse(b.exec.tooManyCalls())
		} else if err := r.halted(); err != nil {
			r.refuse(err)
		}
	}
	if last {
		b.endResponse(nil)
	}
	b.startPreparing()
}

// Finish ends the response, waits for the calls, and returns one result for
// each, in source order.
//
// streamErr is nil if the response was complete. Otherwise an open
// Options.Before is canceled, calls that have not started are skipped with an
// error that wraps streamErr, and running calls are left to finish.
//
// Later calls of Finish ignore streamErr and return the same results.
func (b *Batch) Finish(streamErr error) []Result {
	b.mu.Lock()
	if !b.finishing {
		b.finishing = true
		b.endResponse(streamErr)
		for b.leading < len(b.calls) {
			b.idle.Wait()
		}
		b.emit(EventEnd, nil)
		abandoning := b.abandoning
		b.mu.Unlock()
		b.cleanUp(abandoning)
		b.mu.Lock()
		b.ended = true
		b.progress.Broadcast()
	}
	defer b.mu.Unlock()
	for !b.ended {
		b.progress.Wait()
	}
	results := make([]Result, len(b.calls))
	for i, r := range b.calls {
		results[i] = r.result()
	}
	return results
}

func (b *Batch) cleanUp(abandoning bool) {
	if b.stopCancel != nil {
		b.stopCancel()
	}
	if !abandoning {
		_ = b.group.Wait() // errors are results, so the group has none
	}
	// The batch around a nested one waits for both their events, and holds no lock while it does.
	if events := b.exec.events; events != nil && (b.caller == nil || b.caller.batch.exec != b.exec) {
		events.flush(b.ctx, b.exec.opts.Grace)
	}
	if b.caller != nil {
		b.caller.reclaimSlot()
	}
}

func (b *Batch) endResponse(streamErr error) {
	if b.complete {
		return
	}
	b.complete = true
	b.emit(EventComplete, streamErr)
	// After a cancellation nothing starts anyway, and the calls are reported as canceled.
	if streamErr != nil && b.ctx.Err() == nil {
		b.stop(-1, fmt.Errorf("not run: the response broke off: %w", streamErr))
		return
	}
	for _, r := range b.calls[b.leading:] {
		r.launch()
	}
}

// Results yields each call's index and result as soon as it and all earlier
// ones are ready. The sequence ends when [Batch.Finish] has done its work, so
// call that on another goroutine:
//
//	go b.Finish(nil)
//	for i, result := range b.Results() { … }
//
// Leaving the loop early does not stop the batch.
func (b *Batch) Results() iter.Seq2[int, Result] {
	return func(yield func(int, Result) bool) {
		for i := 0; ; i++ {
			result, ok := b.awaitResult(i)
			if !ok || !yield(i, result) {
				return
			}
		}
	}
}

func (b *Batch) awaitResult(index int) (Result, bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for index >= b.leading {
		if b.ended {
			return Result{}, false
		}
		b.progress.Wait()
	}
	return b.calls[index].result(), true
}
