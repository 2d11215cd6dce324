package batch

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/toolbatch/toolbatch/preflight"
)

// A footprint is a call's declaration with its paths resolved.
type footprint struct {
	declaration
	targets []target
}

// A target is one path of a footprint.
type target struct {
	preflight.Path
	spelled string // as it was declared
	key     string
	write   bool
}

// resolve looks each path up. If one leads to no certain place, the error wraps
// [preflight.ErrUnresolved], and the footprint is that of a barrier. It then has the
// path as a tool that cleans names would take it, for the host's permission check.
func (e *Executor) resolve(ctx context.Context, d declaration, folder *knownFolder) (footprint, error) {
	f := footprint{declaration: d}
	names, writes := d.Paths(), len(d.Writes)
	if len(names) == 0 {
		return f, nil
	}
	f.targets = make([]target, len(names))
	var unresolved error
	for i, name := range names {
		path, err := e.lookUp(ctx, name, folder)
		if errors.Is(err, preflight.ErrUnresolved) {
			unresolved = err
			f.demote(fmt.Sprintf("the path %.200q leads to no certain place", name))
		} else if err != nil {
			return footprint{}, err
		}
		names[i] = path.Name
		f.targets[i] = target{Path: path, spelled: name, key: preflight.Key(path.Name), write: i < writes}
	}
	if writes > 0 {
		f.Writes = names[:writes:writes]
	}
	if writes < len(names) {
		f.Reads = names[writes:]
	}
	return f, unresolved
}

// lookUp returns where name leads, or a guess along with [preflight.ErrUnresolved].
func (e *Executor) lookUp(ctx context.Context, name string, folder *knownFolder) (preflight.Path, error) {
	resolver := e.opts.Resolver
	if resolver == nil {
		resolver = folder.resolve
	}
	path, err := resolver(ctx, e.opts.Root, name)
	if !errors.Is(err, preflight.ErrUnresolved) {
		return path, err
	}
	name = filepath.Clean(name)
	if guess, guessErr := resolver(ctx, e.opts.Root, name); guessErr == nil {
		return guess, err
	}
	if !filepath.IsAbs(name) {
		name = filepath.Join(e.opts.Root, name)
	}
	return preflight.Path{Name: name}, err
}

// check runs the declaration's own check of the resolved paths.
func (f *footprint) check() error {
	if f.Check == nil {
		return nil
	}
	return f.Check(f.Access)
}

// scheduled returns the access as events and plans show it.
func (f *footprint) scheduled() Access {
	access := f.Access
	access.Kind, access.Check, access.Value = f.order, nil, nil
	return access
}

// names returns what the call locks, as the host knows it.
func (f *footprint) names() []string { return append(f.Paths(), f.Resources...) }

// describe names a footprint's paths in an error.
func (f *footprint) describe() string {
	const most = 5
	names := f.names()
	switch {
	case len(names) == 1:
		return fmt.Sprintf("%q", names[0])
	case len(names) > most:
		return fmt.Sprintf("%q and %d more", names[:most], len(names)-most)
	}
	return fmt.Sprintf("%q", names)
}
