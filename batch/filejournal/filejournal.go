// Package filejournal keeps the journal of a batch in a file, so that the batch
// can pause for days, or be killed, and go on in another process.
//
// The file is synced before each effect, and so is its entry in its folder. A batch
// of reads waits for no sync. Only its owner can read or write the file, even if it
// existed with another mode. A symbolic link, or on Unix another user's file, is refused.
// The folder must exist, and should be out of the reach of the model's tools.
//
// One [Batch] has the file at a time, and all others get [ErrBusy]. The lock ends with
// the process, however that ends, and the programs that tools start do not inherit
// it. It is the system's lock (flock, or LockFileEx on Windows), so use a local disk.
package filejournal

import (
	"context"
	"errors"
	"io/fs"

	"github.com/toolbatch/toolbatch/batch"
)

// ErrBusy means that another [Batch], in this process or another, has the journal open.
var ErrBusy = errors.New("the journal is in use")

// A Batch is a batch that writes to a journal file. Finish it, and then call Close or Remove.
type Batch struct {
	*batch.Batch
	file *file
}

// Begin is [batch.Executor.Begin] with the named file as the journal. It creates the
// file, or takes an empty one. If the file holds anything the error wraps [fs.ErrExist],
// so a request that is delivered twice begins one batch.
func Begin(ctx context.Context, exec *batch.Executor, name string) (*Batch, error) {
	f, err := open(name, true)
	if err != nil {
		return nil, &fs.PathError{Op: "begin journal", Path: name, Err: err}
	}
	return f.attach(exec.Begin(ctx))
}

// Resume is [batch.Executor.Resume] from the named file, to which the batch then appends.
// If the file is missing or empty, no batch was begun, and the error wraps [fs.ErrNotExist].
// A file that cannot be resumed is left as it was.
func Resume(ctx context.Context, exec *batch.Executor, name string) (*Batch, error) {
	f, err := open(name, false)
	if err != nil {
		return nil, &fs.PathError{Op: "resume journal", Path: name, Err: err}
	}
	b, err := exec.Resume(ctx, f.handle)
	if err != nil {
		_ = f.close(false) // nothing was written
		return nil, &fs.PathError{Op: "resume journal", Path: name, Err: err}
	}
	return f.attach(b)
}

func (f *file) attach(b *batch.Batch) (*Batch, error) {
	err := makePrivate(f.handle)
	if err == nil {
		b.Journal(f)
		err = b.Err()
	}
	if err != nil {
		b.Finish(err)
		_ = f.close(false) // err says more
		return nil, err
	}
	return &Batch{Batch: b, file: f}, nil
}

// Close gives up the file, so that it can be resumed. It returns [batch.Batch.Err] if an
// entry could not be written. Before Finish it is like a crash: no further effect starts.
// After a first Close or Remove it closes nothing, so it can be deferred.
func (b *Batch) Close() error { return errors.Join(b.Err(), b.file.close(false)) }

// Remove deletes the file and closes it. Call it once no call is paused, the results
// are stored elsewhere, and nothing would begin the same batch again. Until then the
// file is the only record of what ran. Remove fails after Close, since the file
// may be another's by then.
func (b *Batch) Remove() error { return b.file.close(true) }
