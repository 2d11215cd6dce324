package batchtest

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
)

// checkApart runs the loop with the files taken away during each call that is
// apart. That finds a read of a file even if no other call changes it.
func (c *checker) checkApart(ctx context.Context) error {
	if !slices.ContainsFunc(c.loop.steps, func(s step) bool { return s.access.Apart }) {
		return nil
	}
	t, err := c.newTrial()
	if err != nil {
		return err
	}
	for i, want := range c.loop.steps {
		run := func() error { return c.runCall(ctx, t, i, false) }
		if !want.access.Apart {
			err = run()
		} else {
			err = c.withoutFiles(t, run)
		}
		if err != nil {
			return err
		}
		if what := c.otherResult(i, t); want.access.Apart && what != "" {
			return c.blame(i, "is declared apart, but needs the files: without them "+what)
		}
	}
	return nil
}

// withoutFiles moves each file and not the root, which a tool may hold open.
func (c *checker) withoutFiles(t *trial, run func() error) (err error) {
	if err := c.look(t); err != nil {
		return err
	}
	moved := 0
	for name, f := range t.files {
		if f.mode.IsDir() {
			continue
		}
		moved++
		home, away := filepath.Join(c.root, name), c.root+strconv.Itoa(moved)
		if err := os.Rename(home, away); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, os.Rename(away, home)) }()
	}
	return run()
}
