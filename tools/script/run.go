package script

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/tools/script/internal/engine"
)

//go:embed prelude.js
var preludeSource string

var prelude = &engine.Prelude{Source: preludeSource}

// A run is one script on its way. Only the goroutine of Dispatch uses it.
type run struct {
	*Tool
	state
	ctx      context.Context
	id       string
	canPause bool
	batch    *batch.Batch
	journal  journal

	made     int // calls, replayed ones included
	argBytes int
	texts    map[int]string // of the results that the script has looked at
	logged   strings.Builder
	returned string
	ended    bool // it has reached its end
}

func (t *Tool) begin(ctx context.Context, cancel context.CancelCauseFunc, call batch.Call) (*run, error) {
	// Without a binding the saved state would not come back, and every call would be repeated.
	binding, bound := batch.Bound(ctx, call)
	r := &run{Tool: t, ctx: ctx, id: call.ID, canPause: bound, texts: make(map[int]string)}
	r.journal = journal{limit: t.opts.MaxMemory, overflow: cancel}
	if binding.Resumed == nil {
		r.state = state{Version: stateVersion, Now: time.Now().UnixMilli(), Seed: 1 + rand.Int32N(math.MaxInt32)}
		r.batch = batch.ExecutorOf(ctx).Begin(ctx)
	} else if err := r.resume(binding.Resumed); err != nil {
		return nil, fmt.Errorf("the script cannot go on after its pause, and its earlier calls may have had effects: %w", err)
	}
	r.batch.Inline()
	r.batch.Journal(&r.journal)
	return r, nil
}

// evaluate returns why the script did not reach its end, or nil.
func (r *run) evaluate(code string) error {
	err := engine.Run(r.ctx, engine.Program{Prelude: prelude, Code: code, Host: r.host, Memory: r.opts.MaxMemory, Time: r.opts.MaxTime})
	if failure, ok := errors.AsType[*engine.HostError](err); ok {
		return locate(failure, code)
	}
	line := 0
	if limit, ok := errors.AsType[*engine.LimitError](err); ok {
		line = limit.Line
	}
	switch {
	case errors.Is(err, engine.ErrMemory):
		return withLine(overLimit(r.opts.MaxMemory, "bytes of memory", "MaxMemory"), "at or after", line, code)
	case errors.Is(err, engine.ErrTime):
		return withLine(overLimit(r.opts.MaxTime, "of computing time", "MaxTime"), "at or after", line, code)
	case err != nil:
		return err
	case !r.ended:
		return errors.New("the script awaits a promise that nothing will settle")
	case r.made < len(r.Calls):
		return errDiverged
	}
	return nil
}

// finish waits for the script's calls, and returns its result. failure is that of evaluate.
func (r *run) finish(failure error) (batch.Output, error) {
	var results []batch.Result
	r.idle(func() { results = r.batch.Finish(nil) })
	if slices.ContainsFunc(results, func(result batch.Result) bool { return result.Status == batch.StatusAbandoned }) {
		batch.Stop(r.ctx, errors.New("a call of an earlier script was abandoned, and may still be at work"))
	}
	parts := []string{strings.TrimSuffix(r.logged.String(), "\n"), r.returned, r.account(results)}
	out := batch.Output{Text: strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")}
	if r.ctx.Err() != nil && (failure != nil || slices.ContainsFunc(results, didNotSucceed)) {
		return out, fmt.Errorf("the script was ended: %w", context.Cause(r.ctx))
	}
	// A paused call comes before whatever ended the script, even if the script never looked at it.
	if cause := pauseOf(results); cause != nil {
		return r.pause(out, cause)
	}
	if out.Text == "" && failure == nil {
		out.Text = "(the script logged and returned nothing)"
	}
	return out, failure
}

// idle runs wait with the script's own timeout stopped, since each call has its own.
func (r *run) idle(wait func()) {
	// An error means that the context has ended, which the callers see for themselves.
	_ = batch.Idle(r.ctx, func(context.Context) error {
		wait()
		return nil
	})
}

func overLimit[T int | time.Duration](limit T, unit, option string) error {
	return fmt.Errorf("the script passed its limit of %v %s (%s)", limit, unit, option)
}
