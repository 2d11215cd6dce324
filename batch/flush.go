package batch

import (
	"errors"
	"fmt"
	"io"
	"syscall"
)

func (b *Batch) flushJournal() {
	if j := b.journal.Load(); j != nil {
		_ = j.flush(false) // Err has it
	}
}

// flush returns when all entries so far are written, and synced if sync is set.
func (j *journal) flush(sync bool) (err error) {
	j.writing <- struct{}{}
	defer func() { <-j.writing }()
	j.mu.Lock()
	queue, failed := j.queue, j.err
	j.queue = j.spare
	j.mu.Unlock()
	if failed != nil {
		return failed
	}
	// The queue may hold another call's start, so a panic or a Goexit must fail the journal too.
	returned := false
	defer func() {
		if !returned {
			err = newPanicError(recover())
		}
		if err != nil {
			err = j.fail(err)
		}
		clear(queue)
		j.spare = queue[:0]
	}()
	err = j.write(queue, sync)
	returned = true
	return err
}

func (j *journal) fail(cause error) error {
	err := fmt.Errorf("the journal could not be written: %w", cause)
	j.mu.Lock()
	j.err, j.queue = err, nil
	j.mu.Unlock()
	j.batch.emit(EventWarning, err)
	return err
}

func (j *journal) write(queue []entry, sync bool) error {
	for i := range queue {
		if err := j.writeEntry(&queue[i]); err != nil {
			return err
		}
	}
	if !sync || !j.unsynced {
		return nil
	}
	j.unsynced = false
	syncer, ok := j.w.(interface{ Sync() error })
	if !ok {
		return nil
	}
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
	sum := e.encode(&j.line, j.sum)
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
