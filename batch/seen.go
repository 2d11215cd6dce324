package batch

import (
	"context"
	"fmt"
	"log/slog"
	"slices"

	"github.com/toolbatch/toolbatch/internal/ledger"
)

// OnSeen arranges for seen to be called if the result of the running call that was given
// ctx reaches the model. That is when its batch finishes with a complete response and
// no paused call, just before Finish returns. [Result.Text] is all that the model gets.
// It suits a tool that lets the model overwrite only what it has read.
//
// seen is not called for a batch that a hook or a tool nests on its own executor, nor after
// [Executor.Resume] for a call that had finished. OnSeen does nothing outside a running call.
func OnSeen(ctx context.Context, seen func(Result)) {
	if x := frameOf(ctx).run(); x != nil {
		x.batch.mu.Lock()
		defer x.batch.mu.Unlock()
		if x.state == running {
			x.onSeen = append(x.onSeen, seen)
		}
	}
}

// SaveSeen returns the record of what this agent's model has seen of files through the
// built-in tools, as versioned JSON. It holds names and hashes, and no content.
func (e *Executor) SaveSeen() ([]byte, error) { return e.seen.ExportAll(), nil }

// RestoreSeen adds a record from [Executor.SaveSeen] to this executor's, so that an
// agent which carries on in a new executor need not read its files again.
func (e *Executor) RestoreSeen(saved []byte) error {
	if err := e.seen.Import(saved); err != nil {
		return fmt.Errorf("batch: %w", err)
	}
	return nil
}

// readerOf returns the record of whoever is given the results of a batch that is begun
// with ctx. That is the agent's model, unless one of its own hooks or tools begins it.
func (e *Executor) readerOf(ctx context.Context) *ledger.Ledger {
	for f := frameOf(ctx); f.record() != nil; f = frameOf(f.Context) {
		if f.exec == e {
			return f.account.Inner()
		}
	}
	return &e.seen
}

// markSeen runs when every call has its final result.
func (b *Batch) markSeen() {
	b.mu.Lock()
	calls := b.calls
	reached := !b.brokeOff && !b.pausedLocked()
	if b.inline {
		reached = false
		for key := range b.looks {
			b.commitLooksLocked(key, len(calls))
		}
	}
	b.mu.Unlock()
	if !reached {
		return
	}
	for _, r := range calls {
		r.commitViews()
		if b.seen == &b.exec.seen {
			tellSeen(r.onSeen, &r.result)
		}
	}
}

func tellSeen(onSeen []func(Result), result *Result) {
	for _, seen := range onSeen {
		err := contain(func() error {
			seen(*result)
			return nil
		})
		if err != nil {
			slog.Error("batch: a function of OnSeen did not return", "error", err)
		}
	}
}

func (b *Batch) pausedLocked() bool {
	return b.marks&markPaused != 0 && slices.ContainsFunc(b.calls, func(r *record) bool { return r.result.Status == StatusPaused })
}

// commitViews records what the reader was given of a finished call's result.
func (r *record) commitViews() {
	if r.views != nil {
		head, tail := cutPoints(r.result.wholeText(), r.result.Budget)
		r.batch.seen.Commit(r.views, head, tail)
	}
}
