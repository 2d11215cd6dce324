package batch

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/toolbatch/toolbatch/preflight"
)

// A Step is the forecast for one call.
type Step struct {
	Call Call
	// Access has resolved paths, and the Kind by which the call is scheduled.
	Access Access
	// Unknown reports that the name has no declaration in Options.Tools, which makes the call a barrier.
	Unknown bool
	// Waits says which earlier calls this one waits for, and why.
	Waits []Wait
	// Err is why the call would be rejected, or nil.
	Err error
}

// Plan forecasts how calls would be ordered, with one step for each. It runs no
// tool and no hook, takes no lock and changes no prompt. It resolves paths as
// they are now, so a run can differ where a barrier changes a link or
// Options.Before rewrites a call. It leaves out that a call whose Before must
// wait holds up the preparation of later ones.
func (e *Executor) Plan(ctx context.Context, calls []Call) []Step {
	steps := make([]Step, len(calls))
	plan := planner{exec: e, explain: true}
	for i, call := range calls {
		step := &steps[i]
		*step = Step{Call: call, Unknown: e.opts.Tools[call.Name] == nil}
		if i >= e.opts.MaxCalls {
			step.Err = e.tooManyCalls()
			continue
		}
		f, err := e.foresee(ctx, call)
		step.Err = err
		if err == nil || e.opts.SkipAfterFailure {
			n := &node{index: i}
			plan.add(n, &f)
			step.Access, step.Waits = f.scheduled(), n.reasons()
		}
	}
	return steps
}

// foresee returns the footprint that call would have now. After an error that is its stand-in.
func (e *Executor) foresee(ctx context.Context, call Call) (footprint, error) {
	var declared declaration
	var f footprint
	err := contain(func() (err error) {
		declared, err = e.declare(call)
		if err != nil {
			return err
		}
		f, err = e.resolve(ctx, declared, nil)
		if err != nil && !errors.Is(err, preflight.ErrUnresolved) {
			return err
		}
		return f.check()
	})
	if err != nil {
		return declared.standIn(), err
	}
	return f, nil
}

// String describes the step on one line. Text from the model is quoted, so the
// line is safe to print on a terminal.
func (s Step) String() string {
	name := strconv.Quote(s.Call.Name)
	if s.Err != nil {
		return fmt.Sprintf("%s: rejected: %q", name, s.Err)
	}
	line := name + ": " + s.Access.Kind.String()
	if s.Access.Search && s.Access.Kind != KindBarrier {
		line += " (search)"
	}
	if s.Access.Apart {
		line += " (apart)"
	}
	if s.Access.ReadOnly {
		line += " (read-only)"
	}
	if s.Unknown {
		line += " (unknown tool)"
	} else if s.Access.Why != "" {
		line += " (" + strconv.Quote(s.Access.Why) + ")"
	}
	for _, path := range append(s.Access.Paths(), s.Access.Resources...) {
		line += " " + strconv.Quote(path)
	}
	if len(s.Waits) == 0 {
		return line + "; waits for nothing"
	}
	waits := make([]string, len(s.Waits))
	for i, wait := range s.Waits {
		waits[i] = wait.String()
	}
	return line + "; waits for " + strings.Join(waits, " and ")
}
