package batch

import (
	"bytes"
	"context"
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

	// Each of these says what guards it, or guards itself.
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
	finished   frontier  // passes the calls that have a result
	asked      frontier  // passes the calls that a later prompt need not wait for
	delegated  frontier  // passes all calls but delegates that have no result
	marks      mark      // of all finished calls
	ready      []*record // calls that wait for a worker
	seekers    int       // workers that are on their way to ready; see worker.go
	stopErr    error     // why the calls after stopAfter do not start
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
		r.index = len(b.calls)
		b.calls = append(b.calls, r)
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
