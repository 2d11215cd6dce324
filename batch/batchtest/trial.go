package batchtest

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/internal/paths"
	"github.com/toolbatch/toolbatch/pathlock"
)

// A trial is one run of the calls on a fresh copy of the fixture.
type trial struct {
	exec  *batch.Executor
	order []int
	steps []step  // by index of call
	after [][]int // the calls that the policy makes each one follow; the plain loop's only
	files tree
}

type step struct {
	result        batch.Result
	access        batch.Access
	before, after tree // the files that the call touched, if it was watched
}

func (c *checker) newTrial() (*trial, error) {
	if err := copyFixture(c.root, c.fixture); err != nil {
		return nil, fmt.Errorf("copy the fixture: %w", err)
	}
	dispatch, theirs, err := c.open(c.root)
	if err != nil {
		return nil, err
	}
	// A budget would cut a result by the company that it is in, and hide what differs in its middle.
	opts := batch.Options{Root: c.root, Locker: new(pathlock.PathMutex), EagerEffects: true, Budget: -1}
	if theirs != nil {
		opts.Policy, opts.Tools, opts.MaxArgBytes = theirs.Policy, theirs.Tools, theirs.MaxArgBytes
	}
	t := &trial{steps: make([]step, len(c.calls))}
	if t.exec, err = batch.New(dispatch, &opts); err != nil {
		return nil, err
	}
	return t, c.look(t)
}

func (c *checker) look(t *trial) (err error) {
	t.files, err = readTree(c.root, c.opts.Ignore)
	return err
}

var errUnseen = errors.New("no model is given these results")

// runBatch runs calls[first:end]. All the calls stand for one response, whose model sees
// no result before the last has run, so the batch ends as one that broke off.
func (c *checker) runBatch(ctx context.Context, t *trial, first, end int) error {
	b := t.exec.Begin(ctx)
	defer b.Finish(errUnseen)
	for _, call := range c.calls[first:end] {
		b.Add(call)
	}
	for i := first; i < end; i++ {
		result := b.Wait(i - first)
		if result.Status == batch.StatusPaused || errors.Is(result.Err, batch.ErrStopped) {
			return fmt.Errorf("%s cannot be checked; let each prompt say yes, and no tool stop the batch: %w", label(i, c.calls[i]), result.Err)
		}
		t.steps[i].result = result
	}
	return ctx.Err()
}

// runCall runs one call in a batch of its own, so that batch.Bound works in the tool.
func (c *checker) runCall(ctx context.Context, t *trial, i int, watch bool) error {
	s := &t.steps[i]
	t.order = append(t.order, i)
	if err := c.runBatch(ctx, t, i, i+1); err != nil || !watch {
		return err
	}
	before := t.files
	if err := c.look(t); err != nil {
		return err
	}
	s.before, s.after = make(tree), make(tree)
	for _, name := range differences(before, t.files, untouched) {
		s.before[name], s.after[name] = before[name], t.files[name]
	}
	return nil
}

// runLoop runs the plain loop, and notes the order that the policy demands. It
// plans anew after each barrier, which may have changed where paths lead.
func (c *checker) runLoop(ctx context.Context) (*trial, error) {
	t, err := c.newTrial()
	if err != nil {
		return nil, err
	}
	t.after = make([][]int, len(c.calls))
	var previous []int // the calls of the last stretch, but for those that are apart
	for i := 0; i < len(c.calls); {
		var these []int
		for _, planned := range untilFence(t.exec.Plan(ctx, c.calls)[i:]) {
			if err := c.checkable(planned); err != nil {
				return nil, fmt.Errorf("%s %w", label(i, planned.Call), err)
			}
			t.steps[i].access = planned.Access
			if !planned.Access.Apart {
				these, t.after[i] = append(these, i), slices.Clone(previous)
			}
			for _, wait := range planned.Waits {
				t.after[i] = append(t.after[i], wait.Calls...)
			}
			if err := c.runCall(ctx, t, i, true); err != nil {
				return nil, err
			}
			i++
		}
		if len(these) > 0 {
			previous = these
		}
	}
	return t, nil
}

// checkable returns an error for a call that the check would pass without having seen it work.
func (c *checker) checkable(planned batch.Step) error {
	if planned.Err != nil {
		return fmt.Errorf("is rejected, so it cannot be checked: %w", planned.Err)
	}
	for _, path := range planned.Access.Paths() {
		if _, inside := paths.BelowOS(c.root, path); !inside {
			return fmt.Errorf("declares %q, outside the copy of the fixture; use relative paths", path)
		}
	}
	return nil
}

// changesNothing reports whether a call is a read or a read-only delegate.
func changesNothing(access batch.Access) bool {
	return access.Kind == batch.KindRead || access.ReadOnly
}

// mayDoAnything reports whether a call is scheduled with no promise about what it changes.
func mayDoAnything(access batch.Access) bool {
	return !changesNothing(access) && access.Kind != batch.KindWrite
}

// untilFence returns the calls before the first that may do anything, or else that one alone.
func untilFence(plan []batch.Step) []batch.Step {
	for i, planned := range plan {
		if planned.Err == nil && mayDoAnything(planned.Access) {
			return plan[:max(i, 1)]
		}
	}
	return plan
}

func (c *checker) runInOrder(ctx context.Context, order []int, watch bool) (*trial, error) {
	t, err := c.newTrial()
	if err != nil {
		return nil, err
	}
	for _, i := range order {
		if err := c.runCall(ctx, t, i, watch); err != nil {
			return nil, err
		}
	}
	return t, c.look(t)
}

// runTogether runs the calls concurrently, but each writable delegate in a batch of its own.
func (c *checker) runTogether(ctx context.Context) (*trial, error) {
	t, err := c.newTrial()
	if err != nil {
		return nil, err
	}
	t.order = c.loop.order
	alone := func(i int) bool {
		access := c.loop.steps[i].access
		return access.Kind == batch.KindDelegate && !access.ReadOnly
	}
	first := 0
	for end := 1; end <= len(c.calls); end++ {
		if end == len(c.calls) || alone(end-1) || alone(end) {
			if err := c.runBatch(ctx, t, first, end); err != nil {
				return nil, err
			}
			first = end
		}
	}
	return t, c.look(t)
}
