package workload

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"path"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/pathlock"
	"github.com/toolbatch/toolbatch/preflight"
	"github.com/toolbatch/toolbatch/tools/shell"
)

// Root is the workspace of every workload.
const Root = "/ws"

// AnyTool is a key for Options.Tools in [Executor]. No call has this name.
const AnyTool = ""

// A Scheduler is one way to run a response's calls.
type Scheduler struct {
	Name string
	// Run sets up the named tools, takes the calls from stream, which blocks
	// until each is ready, and returns when all have their results.
	Run func(ctx context.Context, tools []string, stream iter.Seq[batch.Call], dispatch batch.Dispatcher) error
}

// Wait plays r with tools that sleep, and returns the tool wait: the time from
// the last call's arrival to the last result.
func (s Scheduler) Wait(ctx context.Context, r Response) (time.Duration, error) {
	return s.Play(ctx, r, func(index int) { time.Sleep(r.Calls[index].Run) })
}

// Play is like Wait, with run in place of the tools. It is an error unless each call ran once.
func (s Scheduler) Play(ctx context.Context, r Response, run func(index int)) (time.Duration, error) {
	var tools []string
	for _, call := range r.Calls {
		tools = append(tools, call.Name)
	}
	slices.Sort(tools)
	var arrived time.Time
	stream := func(yield func(batch.Call) bool) {
		start := time.Now()
		for _, call := range r.Calls {
			time.Sleep(call.Ready - r.Calls[0].Ready - time.Since(start))
			if arrived = time.Now(); !yield(call.Call) {
				return
			}
		}
	}
	runs := make([]atomic.Int32, len(r.Calls))
	err := s.Run(ctx, slices.Compact(tools), stream, func(_ context.Context, call batch.Call) (batch.Output, error) {
		index, err := strconv.Atoi(call.ID)
		if err == nil {
			run(index)
			runs[index].Add(1)
		}
		return batch.Output{}, err
	})
	wait := time.Since(arrived)
	for i := range runs {
		if n := runs[i].Load(); n != 1 && err == nil {
			err = fmt.Errorf("call #%d ran %d times", i, n)
		}
	}
	if err != nil {
		return 0, fmt.Errorf("line %d: %s: %w", r.Line, s.Name, err)
	}
	return wait, nil
}

// A Delivery says when an executor is given the calls.
type Delivery bool

// The deliveries.
const (
	Whole    Delivery = false // all at once, when the last has arrived
	Streamed Delivery = true  // each as it arrives
)

// Executor returns the scheduler that is a new [batch.Executor] with opts for
// each response. Paths are resolved by name alone, so the disk plays no part.
// A declaration under [AnyTool] serves for each name that has none.
func Executor(name string, delivery Delivery, opts batch.Options) Scheduler {
	return Scheduler{name, func(ctx context.Context, tools []string, stream iter.Seq[batch.Call], dispatch batch.Dispatcher) error {
		opts := Isolate(opts)
		if fallback := opts.Tools[AnyTool]; fallback != nil {
			opts.Tools = maps.Clone(opts.Tools)
			for _, tool := range tools {
				if opts.Tools[tool] == nil {
					opts.Tools[tool] = fallback
				}
			}
		}
		exec, err := batch.New(dispatch, &opts)
		if err != nil {
			return err
		}
		if delivery == Whole {
			return firstError(exec.Run(ctx, slices.Collect(stream)))
		}
		b := exec.Begin(ctx)
		for call := range stream {
			b.Add(call)
		}
		return firstError(b.Finish(nil))
	}}
}

// Isolate returns opts for one response: with paths resolved by name under [Root],
// and with locks of its own, since the responses are of unrelated agents.
func Isolate(opts batch.Options) batch.Options {
	opts.Root, opts.Resolver, opts.Locker = Root, resolveByName, new(pathlock.PathMutex)
	return opts
}

func firstError(results []batch.Result) error {
	for i, result := range results {
		if result.Err != nil {
			return fmt.Errorf("call #%d: %w", i, result.Err)
		}
	}
	return nil
}

func resolveByName(_ context.Context, root, name string) (preflight.Path, error) {
	if path.IsAbs(name) {
		root = ""
	}
	return preflight.Path{Name: path.Join(root, name)}, nil
}

// WithShell returns the default declarations, and shell analysis for Bash.
func WithShell() map[string]batch.Tool {
	tools := batch.DefaultTools()
	tools["Bash"] = shell.Tool("command")
	return tools
}
