package batch

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/toolbatch/toolbatch/internal/ledger"
)

var batchCount atomic.Uint64

// A phase is how far a batch has come. It only moves forward.
type phase uint8

const (
	streaming phase = iota // calls may be added
	restored               // read from a journal, and nothing starts before Finish
	draining               // Finish has ended the response, and waits for the calls
	ended                  // the results are final
)

// A Batch is the calls of one response, run while the response streams.
// Its methods are safe for concurrent use.
type Batch struct {
	// These do not change after Begin.
	exec *Executor
	ctx  context.Context
	id   uint64
	nesting
	seen       *ledger.Ledger // the record of whoever is given the results
	stopCancel func() bool

	prep    preparer
	group   errgroup.Group
	journal atomic.Pointer[journal]

	// mu guards the rest, and the batch's records. It is never held while a hook or a tool runs.
	mu         sync.Mutex
	changed    sync.Cond // a call arrived, finished or settled, or the batch halted or ended
	phase      phase
	eager      bool
	inline     bool
	calls      []*record
	plan       planner
	finished   frontier // passes the calls that have a result
	asked      frontier // passes the calls that a later prompt need not wait for
	delegated  frontier // passes all calls but delegates that have no result
	marks      mark     // of all finished calls
	ready      []*record
	seekers    int   // workers that are on their way to ready
	stopErr    error // why the calls after stopAfter do not start
	stopAfter  int
	brokeOff   bool // the response was not complete
	abandoning bool // a goroutine was left behind, so the group is not waited for
	budget     budget
	looks      map[string][]look // of an inline batch, by the key of the file that was read
	history    *history          // what Resume read, until Finish
}

// Begin starts a batch, to which the calls of a response are added as they
// arrive. The caller must call [Batch.Finish].
//
// When ctx ends, nothing new starts, and running calls see their context end. One
// that returns within Options.Grace reports its real result.
//
// A tool may begin a batch with the context that it was given, on any executor.
// It gives up its slot until that batch is finished. If it holds locks, a nested
// call uses those in place of its own executor's Locker. It is rejected if it is
// a delegate or a control, or declares a path or mode that they do not cover,
// since a holder that queued for more could deadlock.
func (e *Executor) Begin(ctx context.Context) *Batch {
	b := &Batch{exec: e, id: batchCount.Add(1), eager: e.opts.EagerEffects, seen: e.readerOf(ctx)}
	b.changed.L = &b.mu
	b.plan = planner{exec: e, explain: e.events != nil}
	b.budget.total = e.opts.Budget
	b.prep.batch = b
	b.ctx, b.prep.rules = e.newRules(ctx)
	b.nesting = nestIn(frameOf(ctx))
	b.emit(EventBegin, nil)
	if ctx.Done() != nil {
		b.stopCancel = context.AfterFunc(ctx, func() {
			b.mu.Lock()
			defer b.mu.Unlock()
			b.sweepLocked()
		})
	}
	return b
}

// Add appends a complete call, and copies its Args. It never waits for a hook or
// a tool. A read starts as soon as the policy allows; any other kind, and what
// waits for it, starts at Finish, unless Options.EagerEffects is set.
//
// Add panics after Finish has been called, and on a batch from [Executor.Resume]
// that is not inline.
func (b *Batch) Add(call Call) {
	records := b.newRecords([]Call{call})
	b.mu.Lock()
	b.reopenLocked()
	if b.phase != streaming {
		b.mu.Unlock()
		panic("batch: Add after Finish")
	}
	b.addLocked(records)
	b.prep.wakeLocked()
	b.mu.Unlock()
	b.flushJournal()
}

func (b *Batch) newRecords(calls []Call) []record {
	records := make([]record, len(calls))
	for i, call := range calls {
		if len(call.Args) <= b.exec.opts.MaxArgBytes {
			call.Args = bytes.Clone(call.Args)
		}
		records[i].batch, records[i].call = b, call
	}
	return records
}

func (b *Batch) addLocked(records []record) {
	b.calls = slices.Grow(b.calls, len(records))
	for i := range records {
		r := &records[i]
		r.index, b.calls = len(b.calls), append(b.calls, r)
		r.emitLocked(EventAdded, nil)
		b.journal.Load().noteCallLocked(r)
		if r.index >= b.exec.opts.MaxCalls {
			r.refuseLocked(b.exec.tooManyCalls())
		} else if err := r.haltedLocked(); err != nil {
			r.refuseLocked(err)
		}
	}
}

// Eager does for this batch, from now on, what Options.EagerEffects does for all.
func (b *Batch) Eager() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.eager {
		b.eager = true
		b.launchAllLocked()
	}
}

// Finish ends the response, waits for the calls, and returns one result for
// each, in source order.
//
// streamErr is nil if the response was complete. Otherwise an open prompt or
// Options.Before is canceled, calls that have not started are skipped with an
// error that wraps streamErr, and running calls are left to finish.
//
// Later calls of Finish ignore streamErr and return the same results.
func (b *Batch) Finish(streamErr error) []Result { return b.finish(nil, streamErr) }

func (b *Batch) finish(last []record, streamErr error) []Result {
	if streamErr == nil {
		b.journalSeen()
	}
	if b.endResponse(last, streamErr) {
		b.drain()
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	for b.phase != ended {
		b.changed.Wait()
	}
	results := make([]Result, len(b.calls))
	for i, r := range b.calls {
		results[i] = r.result
	}
	return results
}

// endResponse reports false if the response had ended already.
func (b *Batch) endResponse(last []record, streamErr error) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.phase >= draining {
		return false
	}
	journaled := b.phase == restored // its journal says already how the response ended
	b.history = nil
	b.addLocked(last)
	b.phase, b.brokeOff = draining, b.brokeOff || streamErr != nil
	b.emit(EventComplete, streamErr)
	if !b.brokeOff && !journaled {
		b.journal.Load().note(entry{Type: entryComplete})
	}
	// After a cancellation nothing starts anyway, and the calls are reported as canceled.
	if streamErr != nil && b.ctx.Err() == nil {
		b.stopLocked(-1, brokeOff(streamErr))
	}
	b.launchAllLocked()
	b.prep.wakeLocked()
	b.changed.Broadcast() // the number of calls is known, so Results may find more to be final
	return true
}

func brokeOff(cause error) error { return fmt.Errorf("not run: the response broke off: %w", cause) }

// drain waits for the calls, and makes their results final.
func (b *Batch) drain() {
	b.flushJournal()
	b.mu.Lock()
	allFinished := b.finished.reached(len(b.calls))
	b.mu.Unlock()
	<-allFinished

	b.closeJournal()
	b.mu.Lock()
	b.budget.shareOut(b.calls, len(b.calls))
	b.emit(EventEnd, nil)
	abandoning := b.abandoning
	b.mu.Unlock()

	if b.stopCancel != nil {
		b.stopCancel()
	}
	if !abandoning {
		_ = b.group.Wait() // errors are results, so the group has none
	}
	b.markSeen()
	// A batch nested on the same queue leaves this to the outer one, which holds no lock while it waits.
	if events := b.exec.events; events != nil && (b.caller == nil || b.caller.batch.exec.events != events) {
		events.flush(b.ctx, b.exec.opts.Grace)
	}
	b.unnest()

	b.mu.Lock()
	defer b.mu.Unlock()
	b.phase = ended
	b.changed.Broadcast()
}
