package batch

import (
	"context"
	"errors"
	"fmt"

	"github.com/toolbatch/toolbatch/preflight"
)

// A watch tells whether the files of a write changed while its prompt was open. It
// compares a local file with how it was, which shows anybody's change. For a folder, or
// in a remote sandbox, it counts the writes that this process makes under the same Locker.
type watch struct {
	call   *execution
	before []watched // one for each target
}

// watched is how one target was when the watch began.
type watched struct {
	file   fileState
	writes int // the count, if the file cannot be compared
}

// watchFiles must be called while the call holds its locks. It returns nil for a call that is no write.
func (x *execution) watchFiles() *watch {
	if x.Kind != KindWrite {
		return nil
	}
	w := &watch{call: x, before: make([]watched, len(x.targets))}
	for i, t := range x.targets {
		if x.batch.exec.opts.Resolver == nil {
			w.before[i].file = stateOf(t.Name)
		}
		if !w.before[i].file.known {
			w.before[i].writes = processWrites.follow(x.spotOf(t.key))
		}
	}
	return w
}

func (w *watch) close() {
	if w == nil {
		return
	}
	for i, t := range w.call.targets {
		if !w.before[i].file.known {
			processWrites.unfollow(w.call.spotOf(t.key))
		}
	}
}

// changed must be called when the call holds its locks again.
func (w *watch) changed(ctx context.Context) error {
	if w == nil {
		return nil
	}
	for i, t := range w.call.targets {
		now, err := w.call.batch.exec.lookUp(ctx, t.spelled, nil)
		if err != nil && !errors.Is(err, preflight.ErrUnresolved) {
			return err
		}
		if preflight.Key(now.Name) != t.key || !w.isAsBefore(t, w.before[i]) {
			return fmt.Errorf("not done: %q changed while the user was being asked; read it again, then make the call again", t.spelled)
		}
	}
	return nil
}

func (w *watch) isAsBefore(t target, before watched) bool {
	if before.file.known {
		return stateOf(t.Name) == before.file
	}
	return processWrites.count(w.call.spotOf(t.key)) == before.writes
}

// tellWatchers reports that the call may have written its files. It comes before the
// call lets go of its locks. A call that asked and never had a yes is taken to have changed nothing.
func (x *execution) tellWatchers() {
	if len(x.Writes) == 0 || x.refused.Load() && !x.toldYes.Load() || processWrites.isIdle() {
		return
	}
	for _, claim := range x.batch.exec.roots.claims(&x.footprint) {
		if claim.Write {
			processWrites.add(x.spotOf(claim.Path))
		}
	}
}
