package batch

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"

	"github.com/toolbatch/toolbatch/pathlock"
	"github.com/toolbatch/toolbatch/preflight"
)

// A watch tells whether the files of a write changed while its prompt was open. It
// compares a local file with how it was, which shows anybody's change. For a folder, or
// in a remote sandbox, it learns of the writes that this process makes under the same Locker.
type watch struct {
	call    *execution
	before  []fileState      // one for each target
	unseen  []pathlock.Claim // the targets that cannot be compared
	written atomic.Bool
}

// watches holds each *watch that has unseen targets, while its prompt is open.
var (
	watches    sync.Map
	watchCount atomic.Int32
)

// watchFiles must be called while the call holds its locks. It returns nil for a call that is no write.
func (x *execution) watchFiles() *watch {
	if x.Kind != KindWrite {
		return nil
	}
	w := &watch{call: x, before: make([]fileState, len(x.targets))}
	for i, t := range x.targets {
		if x.batch.exec.opts.Resolver == nil {
			w.before[i] = stateOf(t.Name)
		}
		if !w.before[i].known {
			w.unseen = append(w.unseen, pathlock.Claim{Path: t.key})
		}
	}
	if len(w.unseen) > 0 {
		watchCount.Add(1)
		watches.Store(w, nil)
	}
	return w
}

func (w *watch) close() {
	if w != nil && len(w.unseen) > 0 {
		watches.Delete(w)
		watchCount.Add(-1)
	}
}

// changed must be called when the call holds its locks again.
func (w *watch) changed(ctx context.Context) error {
	if w == nil {
		return nil
	}
	for i, t := range w.call.targets {
		now, err := w.call.batch.exec.lookUp(ctx, t.spelled)
		if err != nil && !errors.Is(err, preflight.ErrUnresolved) {
			return err
		}
		same := preflight.Key(now.Name) == t.key
		if w.before[i].known {
			same = same && stateOf(t.Name) == w.before[i]
		} else {
			same = same && !w.written.Load()
		}
		if !same {
			return fmt.Errorf("not done: %q changed while the user was being asked; read it again, then make the call again", t.spelled)
		}
	}
	return nil
}

// tellWatchers reports a write that has run, while it still holds its locks.
func (x *execution) tellWatchers() {
	if len(x.Writes) == 0 || watchCount.Load() == 0 {
		return
	}
	x.batch.mu.Lock()
	declined := x.declined && !x.answered
	x.batch.mu.Unlock()
	if declined {
		return
	}
	claims, locker := x.batch.exec.roots.claims(&x.footprint), reflect.ValueOf(x.batch.exec.opts.Locker)
	for key := range watches.Range {
		w := key.(*watch)
		theirs := reflect.ValueOf(w.call.batch.exec.opts.Locker)
		// Tenants with a Locker each may use the same names for different files.
		apart := locker.Comparable() && !locker.Equal(theirs)
		if w.call != x && !apart && pathlock.Conflict(claims, w.unseen) {
			w.written.Store(true)
		}
	}
}
