package einobatch

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cloudwego/eino/compose"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/relay"
)

// Schedule changes config so that the calls of each response run as one batch
// under opts, which may be nil. Call it once, after config is otherwise filled
// in. The node that is built from config needs [Handler] or [WithResponse], and
// fails without running a tool if it has neither. It may serve concurrent runs,
// which share Options.Limit.
//
// Declarations and Options.Before see a call after config's aliases and
// ToolArgumentsHandler, and before its ToolCallMiddlewares. Before may change
// the arguments but not the name, since eino has already picked the tool. In
// Options.After, Output.Text is the tool's text, and Output.Value is the
// *schema.ToolResult of an enhanced tool. With an After hook, a stream is held
// back until the hook has seen all of it.
//
// If opts is invalid, Schedule returns an error and leaves config as it was.
func Schedule(config *compose.ToolsNodeConfig, opts *batch.Options) error {
	if config == nil {
		return errors.New("einobatch: the config is nil")
	}
	var o batch.Options
	if opts != nil {
		o = *opts
	}
	if o.Before != nil {
		o.Before = wrapBefore(o.Before)
	}
	exec, err := relay.NewExecutor(&o)
	if err != nil {
		return err
	}
	s := &scheduler{exec: exec, holdStreams: o.After != nil, canonical: map[string]string{}}
	for name, aliases := range config.ToolAliases {
		for _, alias := range aliases.NameAliases {
			s.canonical[alias] = name
		}
	}
	if config.UnknownToolsHandler != nil {
		s.runsUnknown = true
		config.UnknownToolsHandler = s.wrapUnknown(config.UnknownToolsHandler)
	}
	config.ToolArgumentsHandler = wrapArguments(config.ToolArgumentsHandler)
	// Outermost, so that a call which a middleware drops has still taken its turn.
	config.ToolCallMiddlewares = slices.Concat([]compose.ToolMiddleware{s.middleware()}, config.ToolCallMiddlewares)
	return nil
}

// A scheduler is what the responses of one config share.
type scheduler struct {
	exec        *batch.Executor
	canonical   map[string]string // tool names by alias
	runsUnknown bool
	holdStreams bool
}

// A textHandler is a ToolArgumentsHandler or an UnknownToolsHandler.
type textHandler = func(ctx context.Context, name, arguments string) (string, error)

// wrapArguments uses the one hook that eino runs in source order, before any
// tool, and only for the calls that it is going to run.
func wrapArguments(host textHandler) textHandler {
	return func(ctx context.Context, name, arguments string) (string, error) {
		r, err := responseOf(ctx)
		if err != nil {
			return "", err
		}
		if host != nil {
			if arguments, err = host(ctx, name, arguments); err != nil {
				return "", err
			}
		}
		return r.announce(name, arguments)
	}
}

// wrapUnknown is needed because eino runs that handler outside the middlewares.
func (s *scheduler) wrapUnknown(host textHandler) textHandler {
	return func(ctx context.Context, name, arguments string) (string, error) {
		r, err := responseOf(ctx)
		if err != nil {
			return "", err
		}
		j, err := r.claimUnknown(ctx, s, name, arguments)
		if err != nil {
			return "", err
		}
		return plain.invoke(j, func(ctx context.Context, arguments string) (string, error) {
			return host(ctx, name, arguments)
		})
	}
}

func wrapBefore(host func(context.Context, *batch.Call) error) func(context.Context, *batch.Call) error {
	return func(ctx context.Context, call *batch.Call) error {
		j, ok := relay.JobOf(ctx, *call).(*job)
		if !ok {
			return host(ctx, call)
		}
		err := j.guard(ctx, func(ctx context.Context) error { return host(ctx, call) })
		if err == nil && call.Name != j.call.Name {
			return fmt.Errorf("not run: Before changed the tool from %q to %q, which eino does not allow", j.call.Name, call.Name)
		}
		return err
	}
}
