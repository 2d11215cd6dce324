package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/timeline"
	"github.com/toolbatch/toolbatch/tools"
)

// A response is some calls and how to run them.
type response struct {
	calls  []batch.Call
	policy batch.Policy

	// The sample has no model and small files, so it makes up their delays.
	gap     time.Duration            // before each call arrives
	latency map[string]time.Duration // added to each tool
	whole   bool                     // start nothing until the last call has arrived
}

type outcome struct {
	root      string
	policy    batch.Policy
	plan      []batch.Step
	results   []batch.Result
	wait      time.Duration // from the last call's arrival to the last result
	timelines []timeline.Timeline
}

func (r response) run(ctx context.Context, root string) (*outcome, error) {
	set, err := tools.Open(root, nil)
	if err != nil {
		return nil, fmt.Errorf("-root: %w", err)
	}
	defer set.Close()

	var rec timeline.Recorder
	opts := set.Options()
	opts.Policy, opts.OnEvent = r.policy, rec.Record
	exec, err := batch.New(func(ctx context.Context, call batch.Call) (batch.Output, error) {
		time.Sleep(r.latency[call.Name])
		return set.Dispatch(ctx, call)
	}, opts)
	if err != nil {
		return nil, err
	}
	o := &outcome{root: opts.Root, policy: r.policy, plan: exec.Plan(ctx, r.calls)}

	b := exec.Begin(ctx)
	if r.whole {
		time.Sleep(r.gap * time.Duration(len(r.calls)))
	}
	for _, call := range r.calls {
		if !r.whole {
			time.Sleep(r.gap)
		}
		b.Add(call)
	}
	arrived := time.Now()
	o.results = b.Finish(nil)
	o.wait = time.Since(arrived)

	drawing := rec.Timeline()
	drawing.Root = opts.Root
	o.timelines = append(o.timelines, drawing)
	return o, nil
}

// failure describes the calls that did not succeed, if any.
func (o *outcome) failure() error {
	failed, first := 0, 0
	for i, result := range slices.Backward(o.results) {
		if result.Err != nil {
			failed, first = failed+1, i
		}
	}
	if failed == 0 {
		return nil
	}
	return fmt.Errorf("%d of %d calls did not succeed; the first is #%d: %w", failed, len(o.results), first, o.results[first].Err)
}
