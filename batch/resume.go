package batch

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/toolbatch/toolbatch/internal/ledger"
)

var (
	errOutcomeUnknown = errors.New("abandoned, outcome unknown: the call had started when its process ended")
	errNeverComplete  = errors.New("its process ended first")
)

// Resume returns the batch that a journal describes, in this process or another. Nothing
// starts until [Batch.Finish], which returns the results of all its calls. Call
// [Batch.Journal] first, or a later Resume would repeat what this batch goes on to do.
//
// A call that finished keeps its result, and is never repeated. A paused call is
// prepared afresh and runs from its start, and so does a read that has no result. A call
// with effects that started and has no result is abandoned, outcome unknown, and the calls
// that wait for it are skipped. A response that never completed starts nothing.
//
// A torn last entry is ignored, and a journal with no entry gives a batch with no calls.
// It is an error if the journal is otherwise damaged, is over Options.MaxJournalBytes, or
// comes from another root or a newer format. The host must see to it that no whole entry is
// lost from its end, and that one process has it at a time, as package filejournal does.
//
// A cancellation is a result like any other: if ctx ends, the calls that it keeps from
// running stay canceled. To drop a paused batch for good, give Finish an error.
func (e *Executor) Resume(ctx context.Context, journal io.Reader) (*Batch, error) {
	h, results, err := e.readJournal(journal)
	if err == nil {
		h.seen = new(ledger.Ledger)
		err = h.restoreSeen(h.seen) // so that a damaged record changes nothing
	}
	if err != nil {
		return nil, fmt.Errorf("batch: cannot resume from the journal: %w", err)
	}
	b := e.Begin(ctx)
	_ = h.restoreSeen(b.seen) // it has just passed
	b.mu.Lock()
	defer b.mu.Unlock()
	b.restoreLocked(h, results)
	return b, nil
}

// readJournal returns a journal's history and its calls. A call that is still to run has no status.
func (e *Executor) readJournal(journal io.Reader) (*history, []Result, error) {
	h, err := readHistory(journal, e.opts.MaxJournalBytes)
	if err != nil {
		return nil, nil, err
	}
	if h.root != "" && h.root != e.opts.Root {
		return nil, nil, fmt.Errorf("it is of the root %q, and this executor's root is %q", h.root, e.opts.Root)
	}
	results := make([]Result, len(h.calls))
	for i, c := range h.calls {
		results[i], err = c.outcome()
		if err != nil {
			return nil, nil, fmt.Errorf("it is damaged: call %d: %w", i, err)
		}
	}
	return h, results, nil
}

func (c *callHistory) outcome() (Result, error) {
	call := c.call.Call.call()
	switch {
	case c.result != nil:
		return c.result.Result.result(call)
	case c.start == nil:
		return Result{Call: call}, nil
	case c.start.Call != nil:
		call = c.start.Call.call()
	}
	return Result{Call: call, Status: StatusAbandoned, Err: errOutcomeUnknown}, nil
}

func (h *history) restoreSeen(seen *ledger.Ledger) error {
	for _, e := range h.others {
		if e.Seen == nil {
			continue
		}
		if err := seen.Import(e.Seen); err != nil {
			return err
		}
	}
	return nil
}

func (b *Batch) restoreLocked(h *history, results []Result) {
	b.phase, b.history, b.brokeOff = restored, h, !h.complete
	for i, result := range results {
		r := &record{batch: b, index: i, call: result.Call}
		b.calls = append(b.calls, r)
		r.emitLocked(EventAdded, nil)
		if c := h.calls[i]; c.result != nil {
			r.views = c.result.Views
		} else if c.paused != nil {
			r.resumed, r.soFar = c.paused.Result.Value, string(c.paused.Result.Text)
		}
		if result.Status != 0 {
			r.unplanned = true
			r.finishLocked(result)
		} else if i >= b.exec.opts.MaxCalls {
			r.refuseLocked(b.exec.tooManyCalls())
		}
	}
	for _, e := range h.others {
		switch e.Type {
		case entryStop:
			b.stopLocked(e.Index-1, e.Err)
		case entryLook:
			b.lookLocked(look{b.calls[e.Index], e.From})
		}
	}
	if !h.complete {
		b.stopLocked(-1, brokeOff(errNeverComplete))
	}
}
