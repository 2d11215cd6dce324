package batchtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"

	"github.com/toolbatch/toolbatch/batch"
)

// An Opener returns a dispatcher that works in the folder root, and the options
// that it is used with. It is called for each run, and must not carry state from
// one to the next, not even a resource's. Close what it opens with the test's Cleanup.
type Opener func(root string) (batch.Dispatcher, *batch.Options, error)

// CheckOptions configure [Check]. Nil and the zero value are the defaults.
type CheckOptions struct {
	// Seed chooses the schedules.
	Seed uint64
	// Schedules is how many are drawn. The default is 50.
	Schedules int
	// Equal compares two results of one call. The default compares the status,
	// Result.Text and the media.
	Equal func(a, b batch.Result) bool
	// Ignore reports files that tools may change freely, such as a log, by
	// slash-separated name. The file .git/index is always ignored.
	Ignore func(name string) bool
}

// A DeclarationError names a call that does more than its [batch.Tool] says.
type DeclarationError struct {
	Index int
	Call  batch.Call
	// Problem says what the call did, and which rule that breaks.
	Problem string
}

// Error names the call and the problem.
func (e *DeclarationError) Error() string {
	return fmt.Sprintf("%s %s", label(e.Index, e.Call), e.Problem)
}

func label(index int, call batch.Call) string { return fmt.Sprintf("call %d (%q)", index, call.Name) }

// Check tests the declarations of real tools. It runs calls in a plain loop on a
// temporary copy of fixture, and looks at the files after each. It then runs
// them on fresh copies in seeded orders that the policy allows, and a few times
// concurrently, and compares the results and files with the loop's.
//
// The error wraps a [DeclarationError] for each read or read-only delegate that wrote,
// for each write that left its declared paths, for a call that is apart and yet read or
// changed a file, and for a call whose result or effect depended on something that it
// did not declare, such as a resource. Any other error means that the check could not be
// made, as when a call is rejected, pauses or stops the batch, a path leads out of the
// copy, or no declared read or write succeeds.
//
// Calls must use relative paths, and only the copy is watched. An undeclared read shows
// only if another of the calls changes that file, and a missing resource only if a result
// depends on it, so end with calls that read the resources. Each run copies the fixture,
// so keep that small.
//
// Of the options, Check uses Policy, Tools and MaxArgBytes; no hook runs. Results are
// compared whole, with no budget, and none counts as seen by a model. Writable delegates
// run in source order.
func Check(ctx context.Context, fixture fs.FS, calls []batch.Call, open Opener, opts *CheckOptions) error {
	c := &checker{fixture: fixture, calls: calls, open: open}
	if opts != nil {
		c.opts = *opts
	}
	if c.opts.Equal == nil {
		c.opts.Equal = sameResult
	}
	dir, err := os.MkdirTemp("", "batchtest")
	if err != nil {
		return fmt.Errorf("batchtest: %w", err)
	}
	defer os.RemoveAll(dir)
	// Every run uses the same name, which results may mention.
	if dir, err = filepath.EvalSymlinks(dir); err == nil {
		c.root = filepath.Join(dir, "root")
		err = c.check(ctx)
	}
	if err != nil {
		return fmt.Errorf("batchtest: %w", err)
	}
	return nil
}

func sameResult(a, b batch.Result) bool {
	return a.Status == b.Status && a.Text() == b.Text() && reflect.DeepEqual(a.Output.Media, b.Output.Media)
}

type checker struct {
	fixture fs.FS
	calls   []batch.Call
	open    Opener
	opts    CheckOptions
	root    string
	loop    *trial // the reference
}

func (c *checker) check(ctx context.Context) (err error) {
	if c.loop, err = c.runLoop(ctx); err != nil {
		return err
	}
	var wrong []error
	for i := range c.calls {
		if problem := c.overreach(c.loop.steps[i]); problem != "" {
			wrong = append(wrong, c.blame(i, problem))
		}
	}
	if len(wrong) > 0 {
		return errors.Join(wrong...)
	}
	if err := c.checkSomethingWorked(); err != nil {
		return err
	}

	again, err := c.runInOrder(ctx, c.loop.order, false)
	if err != nil {
		return err
	}
	if _, what := c.firstDifference(again); what != "" {
		return fmt.Errorf("two plain loops disagree, so schedules cannot be judged; set Equal or Ignore: %s", what)
	}
	if err := c.checkApart(ctx); err != nil {
		return err
	}
	if err := c.checkOrders(ctx); err != nil {
		return err
	}
	return c.checkOverlap(ctx)
}

// checkSomethingWorked catches a set-up in which any declaration would pass.
func (c *checker) checkSomethingWorked() error {
	var worked, wrote, changed bool
	for _, s := range c.loop.steps {
		if s.result.Err == nil {
			worked = worked || !mayDoAnything(s.access)
			wrote = wrote || s.access.Kind == batch.KindWrite && !s.access.Apart
		}
		changed = changed || len(s.after) > 0
	}
	switch {
	case !worked:
		return errors.New("nothing was checked, since no call succeeded as a declared read or write; look at the tool names and path arguments")
	case wrote && !changed:
		return errors.New("the writes changed nothing in the copy of the fixture; the dispatcher must work in the root that it is given")
	}
	return nil
}

func (c *checker) checkOrders(ctx context.Context) error {
	random := rand.New(rand.NewPCG(c.opts.Seed, 0))
	tried := map[string]bool{fmt.Sprint(c.loop.order): true}
	for range cmp.Or(c.opts.Schedules, 50) {
		order := drawOrder(random, c.loop.after)
		if tried[fmt.Sprint(order)] {
			continue
		}
		tried[fmt.Sprint(order)] = true
		got, err := c.runInOrder(ctx, order, false)
		if err != nil {
			return err
		}
		if _, what := c.firstDifference(got); what != "" {
			return c.explainOrder(ctx, got)
		}
	}
	return nil
}

// drawOrder returns a random order in which each call i follows those in after[i].
// It places calls as early as they may go, in a random priority, since a walk by
// uniform steps would seldom move a call far.
func drawOrder(random *rand.Rand, after [][]int) []int {
	order := make([]int, 0, len(after))
	placed := make([]bool, len(after))
	var place func(int)
	place = func(i int) {
		if placed[i] {
			return
		}
		placed[i] = true
		for _, j := range random.Perm(len(after[i])) {
			place(after[i][j])
		}
		order = append(order, i)
	}
	for _, i := range random.Perm(len(after)) {
		place(i)
	}
	return order
}

// checkOverlap finds what no order shows, such as a scratch file that two calls share.
func (c *checker) checkOverlap(ctx context.Context) error {
	const runs = 5
	for range runs {
		got, err := c.runTogether(ctx)
		if err != nil {
			return err
		}
		if i, what := c.firstDifference(got); what != "" {
			return c.blame(i, "shares something undeclared with a call that ran beside it: "+what)
		}
	}
	return nil
}
