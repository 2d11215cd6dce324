package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"time"

	"github.com/toolbatch/toolbatch/pathlock"
	"github.com/toolbatch/toolbatch/preflight"
)

// Options configure an [Executor]. Nil and the zero value are the safe defaults.
type Options struct {
	// Root must be where the tools resolve relative paths. The default is the
	// working directory. [New] resolves it, once.
	Root string
	// Roots are more folders that the tools work in. Each is locked as Root is:
	// a shell command shares it, and a path above it locks no more than it.
	Roots []string
	// Policy decides which calls may overlap. The default is [Segments].
	Policy Policy
	// Tools declares how each name is scheduled. Nil means [DefaultTools].
	// A name that is not in the map is a barrier. New copies the map.
	Tools map[string]Tool

	// Before runs for each call with valid arguments, in source order. It never runs
	// twice at once in an executor, nor while a prompt of [Ask] is open. The earlier
	// calls that this one waits for have finished, and [Bound] gives its resolved paths.
	// A batch that it begins must be given its context, or that batch waits for it.
	//
	// An error rejects the call, and [ErrPause] pauses it. Before may change Name and
	// Args; the call is then declared and resolved again, but Before does not run
	// again. It can hand the tool a value, or answer the call, with [Intercept].
	Before func(context.Context, *Call) error
	// After runs when the dispatcher has returned, with the same context and
	// before any call that waits for this one. It may change Output and Err, and
	// Status follows Err. Like the dispatcher, it runs concurrently.
	After func(context.Context, *Result)
	// Wrap, if set, is applied to the dispatcher by [New]. It is for middleware,
	// such as tracing, where an adapter makes the dispatcher and the host has only Options.
	Wrap func(Dispatcher) Dispatcher
	// OnEvent receives the executor's events in order and one at a time, on a
	// goroutine of its own, so that a slow handler delays no call. Finish returns
	// once the batch's events are delivered (a nested batch on the same executor
	// leaves that to the outer one), so the handler must not wait for a batch of
	// this executor. A panic in it is logged with log/slog.
	OnEvent func(Event)

	// EagerEffects lets calls other than reads start before the response is
	// complete. A response that then breaks off may have changed files.
	EagerEffects bool
	// SkipAfterFailure skips each call that waited for one that did not succeed.
	// A call with invalid arguments then counts as a barrier that failed.
	// By default later calls still run, as in a plain loop.
	SkipAfterFailure bool
	// Grace is how long a canceled call or hook may take to return. The default is 5 s.
	Grace time.Duration
	// Timeout is how long a call may run before it alone is canceled. Time in a
	// prompt or in [Idle] does not count. The default is none.
	Timeout time.Duration
	// Budget is how many bytes a batch may tell the model: the sum of [Result.Text]
	// stays within it, plus a note of at most 80 bytes for each call. Small results
	// stay whole, and large ones share the rest equally. The default is 200,000,
	// and negative means none.
	Budget int

	// Limit is the number of calls that the executor runs at once, over all its
	// batches. The default is 16.
	Limit int
	// Limiter takes the place of Limit, and may be shared between executors.
	Limiter Limiter
	// Locker excludes the calls of other batches and agents. The default is one
	// [pathlock.PathMutex] for the whole process.
	Locker pathlock.Locker
	// LockTimeout is how long a call waits for its locks. The default is a minute.
	LockTimeout time.Duration
	// Resolver takes the place of the local disk, for a remote sandbox. Root is
	// then used as given, so it must be absolute and free of symlinks. A write
	// that has started keeps a live context for Grace after a cancellation, since
	// a canceled request may still land.
	Resolver preflight.Resolver

	// Sink receives the instructions for each file that a call reads or writes,
	// in source order. The default is the sink of the batch's context, if it has
	// one. Without a sink no instruction file is read.
	Sink preflight.Sink
	// Instructions finds and caches instruction files. The default is a loader
	// of the executor's own for Root on the local disk, or none with a Resolver.
	Instructions *preflight.Loader

	// MaxCalls is the number of calls in a batch above which the rest are
	// rejected. The default is 10,000.
	MaxCalls int
	// MaxArgBytes is the size of Args above which a call is rejected. The default is 16 MiB.
	MaxArgBytes int
	// MaxJournalBytes is the size past which a journal is neither written nor read.
	// The default is 256 MiB.
	MaxJournalBytes int
}

// A Limiter bounds the number of running calls, each of which takes a weight
// of 1. A Weighted from golang.org/x/sync/semaphore is one.
//
// Acquire must return soon after ctx ends, and hold nothing when it fails.
type Limiter interface {
	Acquire(ctx context.Context, n int64) error
	Release(n int64)
}

var processLocker pathlock.PathMutex

func (o *Options) validate() error {
	switch {
	case o.Policy > Serial:
		return fmt.Errorf("unknown policy %d", o.Policy)
	case o.Limit < 0 || o.MaxCalls < 0 || o.MaxArgBytes < 0 || o.Grace < 0 || o.LockTimeout < 0:
		return fmt.Errorf("a setting is negative: Limit %d, MaxCalls %d, MaxArgBytes %d, Grace %v, LockTimeout %v",
			o.Limit, o.MaxCalls, o.MaxArgBytes, o.Grace, o.LockTimeout)
	case o.Timeout < 0 || o.MaxJournalBytes < 0:
		return fmt.Errorf("a setting is negative: Timeout %v, MaxJournalBytes %d", o.Timeout, o.MaxJournalBytes)
	case o.Limit != 0 && o.Limiter != nil:
		return errors.New("set Limit or Limiter, not both")
	case o.Resolver != nil && !filepath.IsAbs(o.Root) && !path.IsAbs(o.Root):
		return errors.New("a Resolver needs a Root that is absolute")
	case o.Resolver != nil && o.Sink != nil && o.Instructions == nil:
		return errors.New("a Sink with a Resolver needs Instructions, since the default loader reads the local disk")
	}
	return nil
}

func (o *Options) setDefaults() {
	if o.Limiter == nil {
		o.Limit = cmp.Or(o.Limit, 16)
	}
	o.Budget = cmp.Or(o.Budget, 200_000)
	o.MaxJournalBytes = cmp.Or(o.MaxJournalBytes, 256<<20)
	o.Grace = cmp.Or(o.Grace, 5*time.Second)
	o.LockTimeout = cmp.Or(o.LockTimeout, time.Minute)
	o.MaxCalls = cmp.Or(o.MaxCalls, 10_000)
	o.MaxArgBytes = cmp.Or(o.MaxArgBytes, 16<<20)
	if o.Locker == nil {
		o.Locker = &processLocker
	}
}
