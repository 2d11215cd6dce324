package batch

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/toolbatch/toolbatch/pathlock"
	"github.com/toolbatch/toolbatch/preflight"
)

// A footprint is a call's Access with its paths resolved.
type footprint struct {
	Access
	targets []target
}

// A target is one path of a footprint.
type target struct {
	preflight.Path
	key   string
	write bool
}

// declare checks a call's arguments and returns what it touches, unresolved.
func (e *Executor) declare(call Call) (Access, error) {
	if len(call.Args) > e.opts.MaxArgBytes {
		return Access{}, fmt.Errorf("the arguments are %d bytes, over the limit of %d (MaxArgBytes)",
			len(call.Args), e.opts.MaxArgBytes)
	}
	tool := e.opts.Tools[call.Name]
	if tool == nil {
		return Access{}, nil
	}
	access, err := tool(call)
	if err != nil {
		return Access{}, err
	}
	return access.normal(), nil
}

func (e *Executor) tooManyCalls() error {
	return fmt.Errorf("the response has more calls than the limit of %d (MaxCalls)", e.opts.MaxCalls)
}

// resolve looks each path up, once. If one leads to no certain place, the error
// wraps [preflight.ErrUnresolved] and the footprint is a barrier's. It then has the
// path as a tool that cleans names would take it, for the host's permission check.
func (e *Executor) resolve(ctx context.Context, access Access, folder *lastFolder) (footprint, error) {
	writes, count := len(access.Writes), len(access.Writes)+len(access.Reads)
	f := footprint{Access: Access{Kind: access.Kind, Search: access.Search}}
	if count == 0 {
		return f, nil
	}
	resolver := e.opts.Resolver
	if resolver == nil {
		resolver = folder.resolve
	}
	names := append(append(make([]string, 0, count), access.Writes...), access.Reads...)
	f.targets = make([]target, count)
	var unresolved error
	for i, name := range names {
		path, err := resolver(ctx, e.opts.Root, name)
		if errors.Is(err, preflight.ErrUnresolved) {
			path, unresolved, f.Kind = e.guess(ctx, resolver, name), err, KindBarrier
		} else if err != nil {
			return footprint{}, err
		}
		names[i] = path.Name
		f.targets[i] = target{Path: path, key: preflight.Key(path.Name), write: i < writes}
	}
	if writes > 0 {
		f.Writes = names[:writes:writes]
	}
	if writes < count {
		f.Reads = names[writes:]
	}
	return f, unresolved
}

func (e *Executor) guess(ctx context.Context, resolver preflight.Resolver, name string) preflight.Path {
	name = filepath.Clean(name)
	if path, err := resolver(ctx, e.opts.Root, name); err == nil {
		return path
	}
	if !filepath.IsAbs(name) {
		name = filepath.Join(e.opts.Root, name)
	}
	return preflight.Path{Name: name}
}

// A lastFolder spares calls in a row on one folder from each walking down to it.
// It is cleared whenever preparation has waited for something that may change a link.
type lastFolder struct{ given, resolved string }

func (f *lastFolder) resolve(ctx context.Context, root, name string) (preflight.Path, error) {
	dir, base := filepath.Split(name)
	if dir == "" || base == "" || base == "." || base == ".." {
		return preflight.Resolve(ctx, root, name)
	}
	if dir != f.given {
		path, err := preflight.Resolve(ctx, root, dir)
		if err != nil {
			return path, err
		}
		*f = lastFolder{dir, path.Name}
	}
	return preflight.Resolve(ctx, f.resolved, base)
}

// coversRoot reports whether key is the root or a folder above it.
func (e *Executor) coversRoot(key string) bool {
	rest, ok := strings.CutPrefix(e.rootKey, strings.TrimSuffix(key, "/"))
	return ok && (rest == "" || rest[0] == '/')
}

// claims returns the locks that a call's paths stand for.
func (e *Executor) claims(f *footprint) []pathlock.Claim {
	root := e.rootKey
	if !strings.Contains(root, "/") {
		root += "/"
	}
	claims := make([]pathlock.Claim, 0, len(f.targets))
	for _, t := range f.targets {
		claim := pathlock.Claim{Path: t.key, Write: t.write}
		if e.coversRoot(t.key) {
			claim.Path = root // one tenant must not stall its neighbours
		}
		claims = append(claims, claim)
		if t.write && t.HardLinked {
			claims = append(claims, pathlock.Claim{Path: root, Write: true})
		}
	}
	return claims
}
