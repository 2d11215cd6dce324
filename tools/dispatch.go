package tools

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/internal/agentctx"
	"github.com/toolbatch/toolbatch/preflight"
)

// Dispatch runs one call. It is a [batch.Dispatcher], and its errors are written for the model.
//
// Under an executor that prepared this very call, it uses the paths that were
// locked there. Called directly, it does the executor's part first: it gives the
// sink of ctx the file's instructions, and waits for the locks.
func (s *Set) Dispatch(ctx context.Context, call batch.Call) (batch.Output, error) {
	tool, err := s.lookUp(call.Name)
	if err != nil {
		return batch.Output{}, err
	}
	seen := s.ledgers.of(agentctx.Of(ctx))
	if batch.InBefore(ctx) {
		seen = new(ledger) // a hook's preview never reaches the model
	}
	bound, ok := batch.Bound(ctx, call)
	if !ok || !bound.Running {
		return s.direct(ctx, call, seen, tool.prepare, 0)
	}
	j, err := tool.prepare(call)
	if err != nil {
		return batch.Output{}, err
	}
	paths, err := s.resolve(ctx, j.access)
	if err != nil {
		return batch.Output{}, err
	}
	if len(paths) == 0 || bound.Root == s.root.Name() && sameAccess(bound.Access, j.access, paths) {
		return s.run(ctx, j, paths, seen)
	}
	if i := redirected(bound.Access, j.access, paths); i >= 0 && bound.Root == s.root.Name() {
		return batch.Output{}, fileError(j.access.Paths()[i], errRedirected)
	}
	// The executor declares the tool in another way. If that took locks, they must cover this.
	if bound.Kind != batch.KindBarrier && len(bound.Paths()) > 0 {
		ctx = preflight.WithSink(ctx, nil) // it has had its instructions, in source order
	}
	return s.direct(ctx, call, seen, func(batch.Call) (job, error) { return j, nil }, math.MaxInt)
}

// direct runs a call as a batch of one. An executor for each call shares no
// limit with other callers, and costs less than opening a file.
func (s *Set) direct(ctx context.Context, call batch.Call, seen *ledger, prepare func(batch.Call) (job, error), maxArgBytes int) (batch.Output, error) {
	var j job
	declare := func(call batch.Call) (_ batch.Access, err error) {
		j, err = prepare(call)
		return j.access, err
	}
	dispatch := func(ctx context.Context, call batch.Call) (batch.Output, error) {
		paths, err := s.resolve(ctx, j.access)
		if err != nil {
			return batch.Output{}, err
		}
		if bound, _ := batch.Bound(ctx, call); len(paths) > 0 && !sameAccess(bound.Access, j.access, paths) {
			return batch.Output{}, fileError(j.access.Paths()[0], errRedirected)
		}
		return s.run(ctx, j, paths, seen)
	}
	exec, err := batch.New(dispatch, &batch.Options{
		Root:         s.root.Name(),
		Resolver:     preflight.Resolve, // takes Root as it is
		Tools:        map[string]batch.Tool{call.Name: declare},
		Locker:       s.opts.Locker,
		Instructions: s.opts.Instructions,
		MaxArgBytes:  maxArgBytes,
	})
	if err != nil {
		return batch.Output{}, err
	}
	result := exec.Run(ctx, []batch.Call{call})[0]
	return result.Output, result.Err
}

// run runs a job whose paths are locked, unless the set is closed.
func (s *Set) run(ctx context.Context, j job, paths []location, seen *ledger) (batch.Output, error) {
	s.mu.RLock()
	if s.closing.Err() != nil {
		s.mu.RUnlock()
		return batch.Output{}, ErrClosed
	}
	s.busy.Add(1)
	s.mu.RUnlock()
	defer s.busy.Done()

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(s.closing, func() { cancel(ErrClosed) })()

	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = path.relative
	}
	writes := len(j.access.Writes)
	out, err := j.run(ctx, Files{Root: s.root, Writes: names[:writes:writes], Reads: names[writes:], seen: seen})
	if errors.Is(err, context.Canceled) && errors.Is(context.Cause(ctx), ErrClosed) {
		err = fmt.Errorf("%w: %w", ErrClosed, err)
	}
	return out, err
}
