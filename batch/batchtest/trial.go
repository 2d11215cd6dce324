package batchtest

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/toolbatch/toolbatch/batch"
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
	opts := batch.Options{Root: c.root, Locker: new(pathlock.PathMutex)}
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

// runCall runs one call in a batch of its own, so that batch.Bound works in the tool.
func (c *checker) runCall(ctx context.Context, t *trial, i int, watch bool) error {
	s := &t.steps[i]
	t.order = append(t.order, i)
	s.result = t.exec.Run(ctx, c.calls[i:i+1])[0]
	if err := ctx.Err(); err != nil || !watch {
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
	var previous []int
	for first := 0; first < len(c.calls); first += len(previous) {
		plan := untilBarrier(t.exec.Plan(ctx, c.calls[first:]))
		var these []int
		for offset, planned := range plan {
			i := first + offset
			these = append(these, i)
			if err := c.checkable(planned); err != nil {
				return nil, fmt.Errorf("%s %w", label(i, planned.Call), err)
			}
			t.steps[i].access = planned.Access
			t.after[i] = append(t.after[i], previous...)
			for _, wait := range planned.Waits {
				for _, earlier := range wait.Calls {
					t.after[i] = append(t.after[i], first+earlier)
				}
			}
			if err := c.runCall(ctx, t, i, true); err != nil {
				return nil, err
			}
		}
		previous = these
	}
	return t, nil
}

// checkable returns an error for a call that the check would pass without having seen it work.
func (c *checker) checkable(planned batch.Step) error {
	if planned.Err != nil {
		return fmt.Errorf("is rejected, so it cannot be checked: %w", planned.Err)
	}
	for _, path := range planned.Access.Paths() {
		if inside, err := filepath.Rel(c.root, path); err != nil || !filepath.IsLocal(inside) {
			return fmt.Errorf("declares %q, outside the copy of the fixture; use relative paths", path)
		}
	}
	return nil
}

// untilBarrier returns the leading reads and writes, or else the first call alone.
func untilBarrier(plan []batch.Step) []batch.Step {
	for i, planned := range plan {
		if kind := planned.Access.Kind; planned.Err == nil && kind != batch.KindRead && kind != batch.KindWrite {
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

// runTogether runs the calls concurrently, but each delegate in a batch of its own.
func (c *checker) runTogether(ctx context.Context) (*trial, error) {
	t, err := c.newTrial()
	if err != nil {
		return nil, err
	}
	t.order = c.loop.order
	first := 0
	for i, s := range c.loop.steps {
		if s.access.Kind == batch.KindDelegate || i == len(c.calls)-1 {
			for offset, result := range t.exec.Run(ctx, c.calls[first:i+1]) {
				t.steps[first+offset].result = result
			}
			first = i + 1
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return t, c.look(t)
}
