package preflight

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/toolbatch/toolbatch/internal/depends"
)

// A folder is the lookup of one scope's chain.
type folder struct {
	place
	parent   *folder // nil for the global scope
	deadline time.Time

	// Guarded by the Loader's mutex.
	children folders
	watched  []string

	done  chan struct{}
	ready atomic.Bool // done is closed; quicker to ask

	// Set before done is closed.
	instructions *Instructions
	err          error
	failed       bool // instructions are a fallback
}

func newFolder(at place, timeout time.Duration) *folder {
	return &folder{place: at, deadline: time.Now().Add(timeout), children: folders{}, done: make(chan struct{})}
}

// wait returns the outermost lookup of f's chain that ran out of time, if any.
// The deadline is the lookup's own, so a stuck file delays a batch only once.
func (f *folder) wait(ctx context.Context) (late *folder, err error) {
	if f == nil || f.ready.Load() {
		return nil, nil
	}
	if late, err := f.parent.wait(ctx); late != nil || err != nil {
		return late, err
	}
	timer := time.NewTimer(time.Until(f.deadline))
	defer timer.Stop()
	select {
	case <-f.done:
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-timer.C:
		if !f.ready.Load() {
			return f, nil
		}
	}
	return nil, nil
}

// fallback returns as much of the root's chain as is known.
func (f *folder) fallback() *Instructions {
	for ; f != nil; f = f.parent {
		if (f.scope == rootScope || f.scope == globalScope) && f.ready.Load() {
			return f.instructions.fallback()
		}
	}
	return &Instructions{partial: true}
}

// fill runs the lookup f. The folders of a chain are read side by side.
func (l *Loader) fill(f *folder) {
	// This failure stands if the host's FS or deny function calls runtime.Goexit.
	found := finding{failure: errors.New("instructions: the lookup did not return")}
	defer func() {
		if r := recover(); r != nil {
			found.failure = fmt.Errorf("instructions: the lookup panicked: %v", r)
		}
		f.join(found, l.budget)
		f.ready.Store(true)
		close(f.done)
	}()
	found = l.find(f)
}

// join puts what f found below its parent's chain.
func (f *folder) join(found finding, budget int) {
	var in Instructions
	if p := f.parent; p != nil {
		<-p.done
		in, f.err = *p.instructions, p.err
		f.failed = p.failed || found.failure != nil
	}
	if len(found.skipped) > 0 || found.failure != nil {
		f.err = errors.Join(f.err, errors.Join(found.skipped...), found.failure)
	}
	links := depends.Extend(in.links, found.links)
	if f.failed {
		in = *f.parent.fallback()
	} else {
		in.folder = f.scope
		in.partial = in.partial || found.failure != nil
		if found.section.Text != "" || found.section.Cut {
			in.add(found.section, budget)
		}
	}
	in.links = links
	f.instructions = &in
}
