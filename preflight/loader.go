package preflight

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/toolbatch/toolbatch/internal/depends"
	"github.com/toolbatch/toolbatch/internal/paths"
)

const (
	defaultBudget  = 32 << 10
	defaultTimeout = 2 * time.Second
	maxDepth       = 256 // folders between the root and a target
)

// ErrSkipped reports an instruction file or an import that was passed over: it
// leads out of the root or into a loop, is a pipe or a device, is not text, or
// is past a limit on imports.
var ErrSkipped = errors.New("skipped")

// LoaderOptions configure a [Loader]. Nil and the zero value are the defaults.
type LoaderOptions struct {
	// Global names a file whose rules apply everywhere. It need not exist, and
	// may lie outside the root unless FS is set. A relative name starts at the root,
	// and one with "~/" at the user's home.
	Global string
	// Names are the slash-separated names to try in each folder; the first
	// file with text in it counts. Nil means AGENTS.override.md, AGENTS.md,
	// CLAUDE.md and .claude/CLAUDE.md.
	Names []string
	// Budget is the most bytes of rules in one [Instructions], not counting
	// the labels and marks of its sections. The default is 32 KiB.
	Budget int
	// Timeout is how long a lookup is waited for. The default is 2 s. A stuck
	// file costs one timeout however many ask, and a late answer is still used.
	Timeout time.Duration
	// FS, if set, stands for the root, and the local disk is not touched. It
	// must be safe for concurrent use. If it has symlinks it must implement
	// [fs.ReadLinkFS], and if opening a file can block, [fs.StatFS].
	FS fs.FS
}

// A Loader finds the instruction files that govern a path, and remembers them
// for each folder until [Loader.Reset]. It is safe for concurrent use, and may
// be shared by agents that have the same root. It holds no goroutine or open
// file between lookups.
type Loader struct {
	root    string // slash-separated
	global  string // as the host named it
	names   []string
	budget  int
	timeout time.Duration
	store   store

	deny func(path string) bool // may be nil
	fileNames

	globalName string // absolute

	*memory
}

// memory is what a Loader shares with those that [Loader.Denying] made of it.
type memory struct {
	mu    sync.RWMutex
	cache *cache // nil when empty
}

// NewLoader returns a Loader for the folder root. It reads no instruction file.
// With [LoaderOptions.FS], root is the absolute, resolved name that FS stands for.
func NewLoader(root string, opts *LoaderOptions) (*Loader, error) {
	o := *cmp.Or(opts, &LoaderOptions{})
	if o.Budget < 0 || o.Timeout < 0 {
		return nil, errors.New("preflight: Budget and Timeout must not be negative")
	}
	if o.Names == nil {
		o.Names = []string{"AGENTS.override.md", "AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md"}
	}
	l := &Loader{
		memory:  new(memory),
		global:  o.Global,
		names:   slices.Clone(o.Names),
		budget:  min(cmp.Or(o.Budget, defaultBudget), math.MaxInt32),
		timeout: cmp.Or(o.Timeout, defaultTimeout),
	}
	var suffixes []string // of each name, and of each folder in one
	for _, name := range l.names {
		if !fs.ValidPath(name) || name == "." {
			return nil, fmt.Errorf("preflight: instruction file name %q must be a clean relative path", name)
		}
		for ; name != rootScope; name = folderOf(name) {
			suffixes = append(suffixes, Key("/"+name))
		}
	}
	var err error
	if l.root, l.store, err = newStore(root, o.FS); err != nil {
		return nil, fmt.Errorf("preflight: root: %w", err)
	}
	if o.Global != "" {
		l.globalName = absolute(l.root, o.Global)
		if _, ok := paths.Below(l.root, path.Clean(l.globalName)); !ok && o.FS != nil {
			return nil, fmt.Errorf("preflight: Global %q is outside the root, which is all that FS holds", o.Global)
		}
	}
	l.fileNames = depends.NewNames(suffixes, Key(l.globalName))
	return l, nil
}

// Denying returns a Loader like l to which a file does not exist if deny reports
// true for its resolved, absolute name, be it an instruction file or an import.
// deny must be safe for concurrent use. If it is nil, the result is l.
//
// The two share no results, but Reset and Forget on either apply to both.
func (l *Loader) Denying(deny func(path string) bool) *Loader {
	if deny == nil {
		return l
	}
	stricter := *l
	stricter.deny = func(path string) bool { return deny(path) || l.deny != nil && l.deny(path) }
	return &stricter
}

// Root returns the resolved root. Pass it to [Loader.Load] for the root's own chain.
func (l *Loader) Root() Path { return Path{Name: filepath.FromSlash(l.root)} }

// Load returns the instructions for the file target: the global file, then one
// file from each folder from the root down to target's. The root itself gets
// the root's chain, and a target outside it only the global file.
//
// Load blocks until the lookup ends, times out, or ctx ends. Callers that ask
// for one folder share one lookup, which goes on if some of them leave.
//
// The result is nil only if ctx ended. Any other error comes with instructions
// to use. After a failure or a timeout they are as much of the root's chain as
// could be read, and [Instructions.Partial]. A file that is [ErrSkipped], and
// an import or a global file that cannot be read, cost the chain only that file.
// A target more than 256 folders deep is a failure.
func (l *Loader) Load(ctx context.Context, target Path) (*Instructions, error) {
	scope := l.scopeOf(target.Name)
	var tooDeep error
	if len(scope) >= 2*maxDepth && strings.Count(scope, "/") >= maxDepth {
		scope, tooDeep = rootScope, fmt.Errorf("instructions: the path is more than %d folders deep", maxDepth)
	}
	f := l.lookup(scope)
	if !f.ready.Load() {
		if late, err := f.wait(ctx); err != nil {
			return nil, err
		} else if late != nil {
			return f.fallback(), fmt.Errorf("instructions for %q: no answer in %v: %w",
				cmp.Or(late.scope, l.global), l.timeout, context.DeadlineExceeded)
		}
	}
	if tooDeep != nil {
		return f.fallback(), tooDeep
	}
	return f.instructions, f.err
}

// Reset forgets everything. Call it when a new prompt begins, and after
// anything that may have changed files unseen. A Load that starts afterwards
// joins no earlier lookup.
func (l *Loader) Reset() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cache = nil
}

// Forget drops whatever a write to the file or folder p has outdated, lookups
// in flight included. An executor calls it after each of its writes; call it
// for one of your own. For an unrelated file it costs one map lookup.
func (l *Loader) Forget(p Path) {
	if p.HardLinked {
		l.Reset()
		return
	}
	key := Key(p.Name)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.cache != nil {
		l.cache.forget(key)
	}
}

func (l *Loader) scopeOf(name string) string {
	if rel, ok := paths.Below(l.root, filepath.ToSlash(name)); ok {
		return folderOf(rel)
	}
	return globalScope
}

// folderOf is path.Dir for a name that is already clean.
func folderOf(rel string) string {
	if i := strings.LastIndexByte(rel, '/'); i >= 0 {
		return rel[:i]
	}
	return rootScope
}

// enclosing returns the scope around one that is not global.
func enclosing(scope string) string {
	if scope == rootScope {
		return globalScope
	}
	return folderOf(scope)
}
