package batch

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"
	"syscall"
)

// Journal makes the batch write to w all that [Executor.Resume] needs, as versioned
// JSON Lines. Call it before the first Add, or after Resume and before Finish; otherwise
// it panics. After Resume, w may append to the journal that was read, or start a new one.
//
// Each entry is one Write, and no two overlap. A call with effects starts only after
// its entry is written, and after w's method Sync() error has returned, if w has one.
// Reads wait for no sync. Once a Write or a Sync fails, nothing more is written, calls
// with effects are rejected, and [Batch.Err] says why.
//
// The journal holds the arguments and results of the calls, so keep it private.
func (b *Batch) Journal(w io.Writer) {
	j := &journal{batch: b, w: w, writing: make(chan struct{}, 1)}
	first := entry{Type: entryBegin, Version: journalVersion, Root: storedText(b.exec.opts.Root)}
	b.mu.Lock()
	ok := b.journal.Load() == nil && (b.phase == restored || b.phase == streaming && len(b.calls) == 0)
	if h := b.history; ok && h != nil {
		first.Type, first.After, first.Entries = entryResume, h.sum, h.entries()
		j.sum, j.size, j.torn, j.mustSync = h.sum, h.size, h.torn, true
	}
	if ok {
		j.note(first)
		b.journal.Store(j)
	}
	b.mu.Unlock()
	if !ok {
		panic("batch: Journal must be called once, before the first Add or after Resume")
	}
	b.flushJournal()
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

	mu       sync.Mutex // guards these three
	queue    []entry
	mustSync bool // the batch has had an effect or a pause, so its end is synced
	err      error

	// writing is full while a goroutine writes, and guards the rest. Unlike a mutex,
	// it is a wait that testing/synctest sees.
	writing  chan struct{}
	line     bytes.Buffer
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

// noteCall needs Batch.mu.
func (j *journal) noteCall(r *record) {
	if j != nil {
		j.note(entry{Type: entryCall, Index: r.index, Call: storeCall(r.call)})
	}
}

// noteResult needs Batch.mu. seen is what the reader knows of the files that the call wrote.
func (j *journal) noteResult(r *record, seen []byte) {
	// A call that only waits for a paused one needs no entry, as one with none has not run.
	if j == nil || r.journaled || r.result.Err == errEarlierPaused { //nolint:errorlint // a tool that wraps it has run
		return
	}
	r.journaled = true
	result := r.result
	if result.Status == StatusPaused && result.Output.Value == nil && r.resumed != nil {
		result.Output.Value = r.resumed // the tool has saved nothing newer
	}
	j.note(entry{Type: entryResult, Index: r.index, Views: r.views, Seen: seen, result: &result, rewritten: r.rewritten})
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

func (b *Batch) flushJournal() {
	if j := b.journal.Load(); j != nil {
		_ = j.flush(false) // Err has it
	}
}

// flush returns when all entries so far are written, and synced if sync is set.
func (j *journal) flush(sync bool) error {
	j.writing <- struct{}{}
	defer func() { <-j.writing }()
	j.mu.Lock()
	queue, err := j.queue, j.err
	j.queue = nil
	j.mu.Unlock()
	if err != nil {
		return err
	}
	if err := j.write(queue, sync); err != nil {
		err = fmt.Errorf("the journal could not be written: %w", err)
		j.mu.Lock()
		j.err, j.queue = err, nil
		j.mu.Unlock()
		j.batch.emit(EventWarning, err)
		return err
	}
	return nil
}

func (j *journal) write(queue []entry, sync bool) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = newPanicError(value)
		}
	}()
	for i := range queue {
		if err := j.writeEntry(&queue[i]); err != nil {
			return err
		}
	}
	syncer, ok := j.w.(interface{ Sync() error })
	if !ok || !sync || !j.unsynced {
		return nil
	}
	j.unsynced = false
	// A pipe or a terminal has the method, and nothing to sync.
	if err := syncer.Sync(); !errors.Is(err, syscall.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}

func (j *journal) writeEntry(e *entry) error {
	j.line.Reset()
	if j.torn {
		j.line.WriteString(tornMark)
	}
	sum, err := e.encode(&j.line, j.sum)
	if err != nil {
		return err
	}
	j.sum, j.size, j.torn, j.unsynced = sum, j.size+j.line.Len(), false, true
	// A tool keeps the journal of its inline batch in case of a pause, and bounds it itself.
	if limit := j.batch.exec.opts.MaxJournalBytes; j.size > limit && j.batch.inlinedIn() == nil {
		return tooLarge(limit)
	}
	n, err := j.w.Write(j.line.Bytes())
	if err == nil && n < j.line.Len() {
		return io.ErrShortWrite
	}
	return err
}

func tooLarge(limit int) error {
	return fmt.Errorf("it is over the limit of %d bytes (MaxJournalBytes)", limit)
}

// journalSeen writes what the reader knows of the files of the calls that are still to
// run, so that another process can tell whether a Write may replace them.
func (b *Batch) journalSeen() {
	j := b.journal.Load()
	if j == nil || b.seen.Empty() {
		return
	}
	var pending []Call
	b.mu.Lock()
	for _, r := range b.calls {
		if b.phase != ended && (r.state != finished || r.result.Status == StatusPaused) {
			pending = append(pending, r.call)
		}
	}
	b.mu.Unlock()
	var names []string
	for _, call := range pending {
		f, _ := b.exec.foresee(b.ctx, call) // a call with an error writes nothing
		names = append(names, f.Writes...)
	}
	if seen := b.seen.Export(names); seen != nil {
		j.note(entry{Type: entrySeen, Seen: seen})
	}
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
