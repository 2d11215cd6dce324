package tools

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/internal/ledger"
	"github.com/toolbatch/toolbatch/preflight"
	"github.com/toolbatch/toolbatch/tools/internal/save"
	"github.com/toolbatch/toolbatch/tools/internal/workspace"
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
	account := s.accountOf(ctx)
	prepare := func(call batch.Call) (job, error) { return tool.Job(ctx, call) }
	bound, ok := batch.Bound(ctx, call)
	if !ok || !bound.Running {
		return s.direct(ctx, call, account, prepare, 0)
	}
	j, err := prepare(call)
	if err != nil {
		return batch.Output{}, err
	}
	paths, err := s.resolve(ctx, j.Access)
	if err != nil {
		return batch.Output{}, err
	}
	if len(paths) == 0 || bound.Root == s.space.Dir() && sameAccess(bound.Access, j.Access, paths) {
		return s.run(ctx, j, paths, account)
	}
	if i := redirected(bound.Access, j.Access, paths); i >= 0 && bound.Root == s.space.Dir() {
		return batch.Output{}, fileError(j.Access.Paths()[i], errRedirected)
	}
	// The executor declares the tool in another way. If that took locks, they must cover this.
	if bound.Kind != batch.KindBarrier && len(bound.Paths()) > 0 {
		ctx = preflight.WithSink(ctx, nil) // it has had its instructions, in source order
	}
	return s.direct(ctx, call, account, func(batch.Call) (job, error) { return j, nil }, math.MaxInt)
}

// direct runs a call as a batch of one. An executor for each call shares no
// limit with other callers, and costs less than opening a file.
func (s *Set) direct(ctx context.Context, call batch.Call, account *ledger.Account, prepare func(batch.Call) (job, error), maxArgBytes int) (batch.Output, error) {
	var j job
	declare := func(call batch.Call) (_ batch.Access, err error) {
		j, err = prepare(call)
		return j.Access, err
	}
	dispatch := func(ctx context.Context, call batch.Call) (batch.Output, error) {
		paths, err := s.resolve(ctx, j.Access)
		if err != nil {
			return batch.Output{}, err
		}
		if bound, _ := batch.Bound(ctx, call); len(paths) > 0 && !sameAccess(bound.Access, j.Access, paths) {
			return batch.Output{}, fileError(j.Access.Paths()[0], errRedirected)
		}
		return s.run(ctx, j, paths, account)
	}
	roots, _ := s.space.Others()
	opts := &batch.Options{
		Root:         s.space.Dir(),
		Roots:        roots,
		Tools:        map[string]batch.Tool{call.Name: declare},
		Locker:       s.opts.Locker,
		Instructions: s.opts.Instructions,
		MaxArgBytes:  maxArgBytes,
	}
	if batch.ExecutorOf(ctx) != nil {
		// A tool has passed its call on, and the host still wants to see it progress.
		opts.OnEvent = func(event batch.Event) {
			if event.Type == batch.EventProgress {
				batch.Progress(ctx, event.Text)
			}
		}
	}
	exec, err := batch.New(dispatch, opts)
	if err != nil {
		return batch.Output{}, err
	}
	result := exec.Run(ctx, []batch.Call{call})[0]
	return result.Output, result.Err
}

// run runs a job whose paths are locked, unless the set is closed.
func (s *Set) run(ctx context.Context, j job, paths []workspace.Place, account *ledger.Account) (batch.Output, error) {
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

	s.recover()
	files := s.files(paths, len(j.Access.Writes), account)
	for _, place := range files.writes {
		done := s.space.WillWrite(place)
		defer done()
	}
	out, err := j.Run(ledger.With(ctx, account), files)
	if len(paths) == 1 && errors.Is(err, errMissing) {
		err = s.suggest(ctx, paths[0], err)
	}
	if errors.Is(err, context.Canceled) && errors.Is(context.Cause(ctx), ErrClosed) {
		err = fmt.Errorf("%w: %w", ErrClosed, err)
	}
	return out, err
}

// recover mends the saves that killed processes have left half done, so that no tool meets one.
func (s *Set) recover() {
	if !s.opts.ReadOnly {
		save.Recover(s.space)
	}
}

// files describes places, of which the first are written, to a tool.
func (s *Set) files(places []workspace.Place, writes int, account *ledger.Account) Files {
	files := Files{writes: places[:writes], reads: places[writes:], account: account, blindWrites: s.opts.BlindWrites}
	for _, place := range places {
		if !slices.Contains(files.roots, place.Root) {
			files.roots = append(files.roots, place.Root)
		}
	}
	if len(files.roots) == 1 {
		files.Root = files.roots[0]
	} else {
		files.Root = s.space.Root()
	}
	names := make([]string, len(places))
	for i, place := range places {
		names[i] = place.Name
		if place.Root != files.Root {
			names[i] = filepath.Join(place.Root.Name(), place.Name)
		}
	}
	files.Writes, files.Reads = names[:writes:writes], names[writes:]
	return files
}

// accountOf returns the account of the call, hook or delegate that ctx belongs to.
func (s *Set) accountOf(ctx context.Context) *ledger.Account {
	switch account := ledger.Of(ctx); {
	case account == nil:
		return ledger.Direct(&s.seen)
	case batch.InBefore(ctx):
		return ledger.Direct(account.Inner()) // what a hook reads or writes never reaches the model
	default:
		return account
	}
}
