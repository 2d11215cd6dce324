package einobatch

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/cloudwego/eino/compose"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/relay"
)

// Schedule changes config so that the calls of each response run as one batch
// under opts, which may be nil. Call it once, after config is otherwise filled
// in. The node that is built from config needs [Handler] or [WithResponse], and
// fails without running a tool if it has neither. It may serve concurrent runs,
// which share Options.Limit and the record of what the model has seen.
//
// No call starts before the node does: a graph may do anything between a model
// and a node, and nothing tells the adapter which node a stream is going to reach.
// Nor can it tell where a prompt begins, so with instruction files, set
// Options.Instructions and call its Reset for each prompt. [NewReActAgent] and
// [NewChatModelAgent] have neither limit.
//
// Declarations and Options.Before see a call after config's aliases and
// ToolArgumentsHandler, and before its ToolCallMiddlewares, by when the locks are
// taken. Before may change the arguments but not the name, since eino has already
// picked the tool. Calls that go to UnknownToolsHandler are scheduled too, and
// ExecuteSequentially becomes the policy Serial. In Options.After, Output.Text is the
// tool's text, and Output.Value is the *schema.ToolResult of an enhanced tool.
//
// A middleware that is put in front of the adapter's later must pass every call on
// at once, or the node fails after 10 s. Where a response repeats an id, it sees
// a number before the arguments.
//
// If opts is invalid, Schedule returns an error and leaves config as it was.
func Schedule(config *compose.ToolsNodeConfig, opts *batch.Options) error {
	if config == nil {
		return errNilConfig
	}
	_, err := schedule(config, opts)
	return err
}

var errNilConfig = errors.New("einobatch: the config is nil")

func schedule(config *compose.ToolsNodeConfig, opts *batch.Options) (*scheduler, error) {
	var o batch.Options
	if opts != nil {
		o = *opts
	}
	s := &scheduler{holdStreams: o.After != nil, canonical: map[string]string{}}
	if config.ExecuteSequentially {
		o.Policy = batch.Serial
	}
	wrapHooks(&o)
	var err error
	if s.exec, err = relay.NewExecutor(&o); err != nil {
		return nil, err
	}
	config.ExecuteSequentially = false // the batch needs all the calls, to share its budget
	s.budget = s.exec.Options().Budget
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
	return s, nil
}

// A scheduler is what the responses of one config share.
type scheduler struct {
	exec        *batch.Executor
	canonical   map[string]string // tool names by alias
	budget      int
	runsUnknown bool
	holdStreams bool
}

// liveBytes returns how much of the start of a result no cut removes. Small results
// take half of the budget at most, the others share the rest, and a cut keeps about
// half of a share at each end.
func (s *scheduler) liveBytes(calls int) int {
	if s.budget < 0 {
		return math.MaxInt
	}
	return s.budget / calls / 5
}

// A textHandler is a ToolArgumentsHandler or an UnknownToolsHandler.
type textHandler = func(ctx context.Context, name, arguments string) (string, error)

// wrapArguments uses the one hook that eino runs in source order, before any
// tool, and only for the calls that it is going to run.
func wrapArguments(host textHandler) textHandler {
	return func(ctx context.Context, name, arguments string) (string, error) {
		rewrite := func() (string, error) {
			if host == nil {
				return arguments, nil
			}
			return host(ctx, name, arguments)
		}
		if j := previewOf(ctx); j != nil {
			j.name, ctx = name, callContext{ctx, ctx} // a node inside the handler is no preview
			return rewrite()
		}
		r, err := responseOf(ctx)
		if err != nil {
			return "", err
		}
		return r.announce(ctx, name, rewrite)
	}
}

// wrapUnknown is needed because eino runs that handler outside the middlewares.
func (s *scheduler) wrapUnknown(host textHandler) textHandler {
	return func(ctx context.Context, name, arguments string) (string, error) {
		r, err := responseOf(ctx)
		if err != nil {
			return "", err
		}
		tool := func(ctx context.Context, arguments string) (string, error) { return host(ctx, name, arguments) }
		key := callKey{id: compose.GetToolCallID(ctx), unknownName: name, unknownArguments: arguments}
		return serve(ctx, s, r, key, arguments, tool, invoked[string]{plain})
	}
}
