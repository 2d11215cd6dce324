package batchtest

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/pathlock"
	"github.com/toolbatch/toolbatch/preflight"
)

func (c *checker) blame(i int, problem string) error {
	return &DeclarationError{Index: i, Call: c.calls[i], Problem: problem}
}

// overreach says how a call of the plain loop changed more than it declared, if it did.
func (c *checker) overreach(s step) string {
	if mayDoAnything(s.access) {
		return ""
	}
	for _, name := range differences(s.before, s.after, untouched) {
		was, now := s.before[name], s.after[name]
		switch {
		case s.access.Apart:
			return fmt.Sprintf("is declared apart, but changed %q: such a call must touch no file", name)
		case s.access.ReadOnly:
			return fmt.Sprintf("is declared a read-only delegate, but changed %q", name)
		case s.access.Kind == batch.KindRead:
			return fmt.Sprintf("is declared a read, but changed %q: a read must change nothing", name)
		case !now.exists || (was.mode|now.mode)&fs.ModeSymlink != 0:
			return fmt.Sprintf("is declared a write, but removed or linked %q: only a barrier may", name)
		case !c.declares(s.access, name, !was.exists && now.mode.IsDir()):
			return fmt.Sprintf("changed %q, which it did not declare: a write must keep to its paths", name)
		}
	}
	return ""
}

// declares reports whether a write may change name. It may make the folders above its files.
func (c *checker) declares(access batch.Access, name string, newFolder bool) bool {
	changed := pathlock.Claim{Path: preflight.Key(filepath.Join(c.root, name))}
	return slices.ContainsFunc(access.Writes, func(path string) bool {
		declared := pathlock.Claim{Path: preflight.Key(path)}
		return declared.Covers(changed) || newFolder && changed.Covers(declared)
	})
}

// otherResult says how the result of call i differs from the plain loop's, if it does.
func (c *checker) otherResult(i int, got *trial) string {
	want, have := c.loop.steps[i].result, got.steps[i].result
	if c.opts.Equal(want, have) {
		return ""
	}
	return fmt.Sprintf("%s returned %.200q, and %.200q in the plain loop", label(i, c.calls[i]), have.Text(), want.Text())
}

// firstDifference returns the first call to run that behaved otherwise than in
// the plain loop, and how. The text is empty if the two trials agree.
func (c *checker) firstDifference(got *trial) (int, string) {
	for _, i := range got.order {
		if what := c.otherResult(i, got); what != "" {
			return i, what
		}
		want, have := c.loop.steps[i], got.steps[i]
		if have.after == nil {
			continue
		}
		// Whichever write comes first makes a folder that two of them need.
		agree := func(a, b file) bool { return sameContent(a, b) || a.mode.IsDir() || b.mode.IsDir() }
		if names := differences(want.after, have.after, agree); len(names) > 0 {
			return i, fmt.Sprintf("%s left %q otherwise than in the plain loop", label(i, c.calls[i]), names[0])
		}
	}
	names := differences(c.loop.files, got.files, sameContent)
	if len(names) == 0 {
		return 0, ""
	}
	writer := slices.IndexFunc(c.loop.steps, func(s step) bool { return s.after[names[0]].exists })
	return max(writer, 0), fmt.Sprintf("%q ended up otherwise than in the plain loop", names[0])
}

// explainOrder runs a failed schedule again, looking at the files after each
// call, so as to blame the first call that went astray and not one that it misled.
func (c *checker) explainOrder(ctx context.Context, failed *trial) error {
	watched, err := c.runInOrder(ctx, failed.order, true)
	if err != nil {
		return err
	}
	i, what := c.firstDifference(watched)
	if what == "" {
		i, what = c.firstDifference(failed)
	}
	var swapped []string
	at := slices.Index(failed.order, i)
	for position, j := range failed.order {
		if (position < at) == (j < i) {
			continue
		}
		other := c.loop.steps[j]
		if names := differences(other.before, other.after, untouched); len(names) > 0 {
			swapped = append(swapped, fmt.Sprintf("%s, which changes %q", label(j, c.calls[j]), names))
		} else if other.access.Apart {
			swapped = append(swapped, fmt.Sprintf("%s, a %s of the resources %q", label(j, c.calls[j]), other.access.Kind, other.access.Resources))
		}
	}
	problem := fmt.Sprintf("depends on something that it did not declare: in the allowed order %v, %s", failed.order, what)
	if len(swapped) > 0 {
		problem += "; it changed places with " + strings.Join(swapped, " and ")
	}
	if access := c.loop.steps[i].access; access.Apart {
		problem += fmt.Sprintf("; it is itself declared apart, as a %s of the resources %q", access.Kind, access.Resources)
	}
	return c.blame(i, problem)
}
