package batch

import (
	"context"
	"slices"

	"github.com/toolbatch/toolbatch/internal/depends"
	"github.com/toolbatch/toolbatch/preflight"
)

// rules is one batch's state for instruction preflight. Only preparation uses it.
type rules struct {
	sink   preflight.Sink
	writes []*record          // earlier writes that may change an instruction file, going by its name
	last   map[string]*record // the latest write of each key, for folders and the targets of symlinks
}

// newRules returns ctx with the agent's sink in it, and nil rules if there is none.
func (e *Executor) newRules(ctx context.Context) (context.Context, *rules) {
	if InBefore(ctx) && ExecutorOf(ctx) == e { // the hook of this very agent
		return ctx, nil
	}
	if e.opts.Sink != nil {
		ctx = preflight.WithSink(ctx, e.opts.Sink)
	}
	sink := preflight.SinkOf(ctx)
	if sink == nil || e.opts.Resolver != nil && e.opts.Instructions == nil {
		return ctx, nil
	}
	return ctx, &rules{sink: sink}
}

func withoutSink(ctx context.Context) context.Context {
	if preflight.SinkOf(ctx) == nil {
		return ctx
	}
	return preflight.WithSink(ctx, nil)
}

func (e *Executor) needLoader() (*preflight.Loader, error) {
	if e.loader.Load() == nil {
		loader, err := preflight.NewLoader(e.opts.Root, nil)
		if err != nil {
			return nil, err
		}
		e.loader.CompareAndSwap(nil, loader)
	}
	return e.loader.Load(), nil
}

// applyRules gives the sink the instructions for each file of an allowed call.
func (p *preparer) applyRules(r *record) error {
	if !r.order.bounded() || len(r.targets) == 0 {
		return nil
	}
	loader, err := r.batch.exec.needLoader()
	if err != nil {
		return err
	}
	for _, t := range r.targets {
		if t.write || !r.Search {
			if err := p.updateRules(r, loader, t); err != nil {
				return err
			}
		}
	}
	for _, t := range r.targets {
		if t.write {
			p.rules.noteWrite(r, t, t.HardLinked || depends.Affects(loader, t.key))
		}
	}
	return nil
}

func (s *rules) noteWrite(r *record, t target, affects bool) {
	if affects {
		s.writes = append(s.writes, r)
	}
	if s.last == nil {
		s.last = make(map[string]*record)
	}
	s.last[t.key] = r
}

func (p *preparer) updateRules(r *record, loader *preflight.Loader, t target) error {
	s := p.rules
	if err := p.awaitWrites(r, s.appendWritesAt(s.writes, parentName(t.key))); err != nil {
		return err
	}
	s.writes = s.writes[:0]
	// Where a symlink or an import leads is known only after a lookup, which a write there then outdates.
	for seen := []*record(nil); ; {
		found, loadErr := loader.Load(r.batch.ctx, t.Path)
		var writes []*record
		if found != nil && len(s.last) > 0 {
			for key := range depends.Links(found) {
				writes = s.appendWritesAt(writes, key)
			}
			writes = slices.DeleteFunc(writes, func(w *record) bool { return slices.Contains(seen, w) })
		}
		if len(writes) == 0 {
			return s.deliver(r, found, loadErr)
		}
		if err := p.awaitWrites(r, writes); err != nil {
			return err
		}
		seen = append(seen, writes...)
	}
}

// appendWritesAt appends the latest writes of key and of the folders above it.
func (s *rules) appendWritesAt(writes []*record, key string) []*record {
	for ; len(s.last) > 0 && key != ""; key = parentName(key) {
		if write := s.last[key]; write != nil {
			writes = append(writes, write)
		}
	}
	return writes
}

func (p *preparer) awaitWrites(r *record, writes []*record) error {
	if len(writes) == 0 {
		return nil
	}
	r.batch.mu.Lock()
	defer r.batch.mu.Unlock()
	for _, write := range writes {
		if err := p.awaitCallLocked(r, write, CauseInstructions); err != nil {
			return err
		}
		if write.result.Status == StatusPaused {
			return errEarlierPaused // the rules that a plain loop would show are not written yet
		}
	}
	return nil
}

func (s *rules) deliver(r *record, found *preflight.Instructions, loadErr error) error {
	r.batch.mu.Lock()
	err := r.blockedLocked()
	if err == nil && loadErr != nil {
		r.emitLocked(EventWarning, loadErr)
	}
	r.batch.mu.Unlock()
	if err == nil && found != nil {
		s.sink.Update(found)
	}
	return err
}

// outdateInstructions drops what a call that has run may have changed.
func (e *Executor) outdateInstructions(f *footprint) {
	loader := e.loader.Load()
	if loader == nil {
		return
	}
	if f.fences() {
		loader.Reset()
		return
	}
	for _, t := range f.targets {
		if t.write {
			loader.Forget(t.Path)
		}
	}
}
