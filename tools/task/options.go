package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/preflight"
)

// Options configure a [Team]. Run and Kinds are required.
type Options struct {
	// Run runs one delegate to its end and returns its report. It is called on
	// a goroutine of its own, must run tool calls on agent.Executor with ctx,
	// and should return soon after ctx ends. An error or a panic becomes part
	// of the report.
	Run func(ctx context.Context, agent *Agent) (report string, err error)
	// Kinds are the values that the model may give as subagent_type.
	// A call that gives none gets the kind "general-purpose", or else the first.
	Kinds []Kind
	// NewSink makes the sink of a delegate, and must not return another
	// agent's. By default that is [Agent.Transcript] if the parent's options
	// have a Sink, and otherwise no instruction file is read.
	NewSink func(*Agent) preflight.Sink

	// MaxRunning is the number of delegates, nested ones included, that may run
	// at once. The default is 10.
	MaxRunning int
	// MaxSettled is the number of settled delegates that each agent remembers.
	// Only those whose reports were read are forgotten to keep to it. Past ten times
	// as many unread ones go too, and TaskWait says so. The default is 100.
	MaxSettled int
	// MaxReport is the number of characters at which a report is cut. The default is 12,000.
	MaxReport int
	// MaxDepth is how deep delegates nest. The default is 2: a delegate whose
	// kind lists Task may start others, and those may not.
	MaxDepth int
	// WaitTimeout is how long TaskWait waits if the model does not say. The default is 5 minutes.
	WaitTimeout time.Duration
}

// An Agent is what [Options.Run] needs to run one delegate.
type Agent struct {
	// ID is unique in the team, such as "task-3".
	ID string
	// Kind, Description and Prompt are the arguments of the Task call.
	Kind, Description, Prompt string
	// Model is the model that the call asked for, if any. It is for Run to honour or ignore.
	Model string
	// Depth is 1 for a delegate of the parent.
	Depth int
	// Tools names the tools to offer to the delegate's model: those of its
	// kind that the agent which started it has too.
	Tools []string
	// ReadOnly reports that Executor runs no call with effects.
	ReadOnly bool
	// Executor runs the delegate's tool calls, and none once it has been stopped or has returned.
	Executor *batch.Executor
	// Transcript is the delegate's own prompt. It is never nil, and starts empty.
	Transcript *preflight.Transcript
}

type agentKey struct{}

// AgentOf returns the delegate whose call a hook, a tool or an event's context
// belongs to, or nil for the parent. A permission prompt can use it to say who asks.
func AgentOf(ctx context.Context) *Agent {
	agent, _ := ctx.Value(agentKey{}).(*Agent)
	return agent
}

func (o *Options) complete() error {
	switch {
	case o.Run == nil:
		return errors.New("the option Run is required")
	case len(o.Kinds) == 0:
		return errors.New("at least one Kind is required")
	case min(o.MaxRunning, o.MaxSettled, o.MaxReport, o.MaxDepth) < 0 || o.WaitTimeout < 0:
		return errors.New("no limit may be negative")
	}
	o.Kinds = slices.Clone(o.Kinds)
	for i, kind := range o.Kinds {
		if kind.Name == "" || slices.IndexFunc(o.Kinds, kind.sameName) < i {
			return fmt.Errorf("the kind name %q is empty or repeated", kind.Name)
		}
		o.Kinds[i].Tools = slices.Clone(kind.Tools)
	}
	o.MaxRunning = cmp.Or(o.MaxRunning, 10)
	o.MaxSettled = cmp.Or(o.MaxSettled, 100)
	o.MaxReport = cmp.Or(o.MaxReport, 12_000)
	o.MaxDepth = cmp.Or(o.MaxDepth, 2)
	o.WaitTimeout = cmp.Or(o.WaitTimeout, 5*time.Minute)
	return nil
}
