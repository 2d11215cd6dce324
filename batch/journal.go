package batch

import (
	"fmt"
	"io"
	"io/fs"
	"sync"

	"github.com/toolbatch/toolbatch/internal/ledger"
)

// Journal makes the batch write to w all that [Executor.Resume] needs, as versioned
// JSON Lines. Call it before the first Add, or after Resume and before Finish; otherwise
// it panics.
//
// After Resume, w may append to the journal that was read, or start a new one. So the
// first entry restates the whole batch, unless w holds as many bytes as were read. A
// file tells that through Stat. Give another appending writer a method Len() int, or
// its journal grows by a copy at each resume.
//
// Each entry is one Write, and no two overlap. A call with effects starts only after
// its entry is written, and after w's method Sync() error has returned, if w has one.
// Reads wait for no sync. Once a Write or a Sync fails, nothing more is written, calls
// with effects are rejected, and [Batch.Err] says why.
//
// The journal holds the arguments and results of the calls, so keep it private.
func (b *Batch) Journal(w io.Writer) {
	j := &journal{batch: b, w: w, writing: make(chan struct{}, 1)}
	held := sizeOf(w)
	defer b.flushJournal()
	b.mu.Lock()
	defer b.mu.Unlock()
	switch fresh := b.journal.Load() == nil; {
	case fresh && b.phase == restored:
		j.continueLocked(b.history, held)
	case fresh && b.phase == streaming && len(b.calls) == 0:
		j.note(entry{Type: entryBegin, Version: journalVersion, Root: storedText(b.exec.opts.Root)})
	default:
		panic("batch: Journal must be called once, before the first Add or after Resume")
	}
	b.journal.Store(j)
}

// sizeOf returns how much w holds, or -1 if it cannot tell.
func sizeOf(w io.Writer) int {
	switch w := w.(type) {
	case interface{ Len() int }:
		return w.Len()
	case interface{ Stat() (fs.FileInfo, error) }:
		if info, err := w.Stat(); err == nil && info.Mode().IsRegular() {
			return int(info.Size())
		}
	}
	return -1
}

// continueLocked makes j go on from h. held is the size of what its writer holds, or -1.
func (j *journal) continueLocked(h *history, held int) {
	j.sum, j.size, j.torn, j.known, j.mustSync = h.sum, h.size, h.torn, h.seen, true
	if held >= 0 {
		j.size = held
	}
	if held != h.size || !h.begun {
		root := storedText(j.batch.exec.opts.Root)
		j.note(entry{Type: entryResume, Version: journalVersion, Root: root, After: h.sum, Entries: h.entries()})
	}
	// The context may have ended between Resume and Journal.
	for i, r := range j.batch.calls {
		if r.result.Status == StatusCanceled && h.calls[i].result == nil {
			j.noteResultLocked(r, nil)
		}
	}
}

// Err returns why the batch's journal could not be written, or nil. After an error, a
// resumed batch would lack results that this one has.
func (b *Batch) Err() error {
	j := b.journal.Load()
	if j == nil {
		return nil
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.err
}

// A journal queues entries under Batch.mu, so they are in the order in which things
// happened. Whoever needs them on disk then writes the queue, without that mutex.
// A nil journal does nothing.
type journal struct {
	batch *Batch
	w     io.Writer
	known *ledger.Ledger // what the journal that was resumed says of files, or nil
	swept bool           // the canceled calls have their entries; Batch.mu guards it

	mu       sync.Mutex // guards these three
	queue    []entry
	mustSync bool // the batch has had an effect or a pause, so its end is synced
	err      error

	// writing is full while a goroutine writes, and guards the rest. Unlike a mutex,
	// it is a wait that testing/synctest sees.
	writing  chan struct{}
	spare    []entry // the last queue, emptied for another use
	line     encoder
	sum      uint32
	size     int
	torn     bool // the journal that was resumed ends in half a line
	unsynced bool
}

func (j *journal) note(e entry) {
	if j == nil {
		return
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.err == nil {
		j.queue = append(j.queue, e)
		j.mustSync = j.mustSync || e.Type == entryStart || e.result != nil && e.result.Status == StatusPaused
	}
}

func (j *journal) noteCallLocked(r *record) {
	if j != nil {
		j.note(entry{Type: entryCall, Index: r.index, Call: storeCall(r.call)})
	}
}

// noteResultLocked takes in seen what the reader knows of the files that the call wrote.
func (j *journal) noteResultLocked(r *record, seen []byte) {
	// A call that only waits for a paused one needs no entry, as one with none has not run.
	// A tool that has returned may be passing that error on from a nested batch.
	if j == nil || r.journaled || r.state != returned && r.result.Err == errEarlierPaused { //nolint:errorlint // only the executor's own
		return
	}
	r.journaled = true
	result := r.result
	if result.Status == StatusPaused && result.Output.Value == nil && r.resumed != nil {
		result.Output.Value = r.resumed // the tool has saved nothing newer
	}
	j.note(entry{Type: entryResult, Index: r.index, Views: r.views, Seen: seen, result: &result, rewritten: r.rewritten})
}

// noteCancellationLocked comes before a result. If the batch is canceled it finishes the
// calls that will not start, or a crash after that result would let a resumed batch run them.
func (j *journal) noteCancellationLocked() {
	if j != nil && !j.swept && j.batch.ctx.Err() != nil {
		j.swept = true
		j.batch.sweepLocked()
	}
}

// writeStart returns nil once it is safe for r to have its effects.
func (j *journal) writeStart(r *record) error {
	if j == nil || r.changesNothing() {
		return nil
	}
	e := entry{Type: entryStart, Index: r.index}
	if r.rewritten {
		e.Call = storeCall(r.call)
	}
	j.note(e)
	if err := j.flush(true); err != nil {
		return fmt.Errorf("not run: %w", err)
	}
	return nil
}

// closeJournal runs when every call has its result.
func (b *Batch) closeJournal() {
	j := b.journal.Load()
	if j == nil {
		return
	}
	b.journalSeen() // the calls that ran may have changed what is known, and where paths lead
	j.mu.Lock()
	sync := j.mustSync
	j.mu.Unlock()
	_ = j.flush(sync) // Err has it
}
