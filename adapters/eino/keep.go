package einobatch

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/cloudwego/eino/adk"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/relay"
)

// ADK's CancelImmediate saves the finished calls of a node that has returned its
// streams, and repeats all those of a node that has not. Without the adapter a node
// returns while a tool streams. With it, a call that waits for that tool holds the
// node back. So such a response keeps the results of its effects in the run's state.

// keptKey is part of a stored format.
func (r *response) keptKey(position int, id string) string {
	return fmt.Sprintf("toolbatch_kept_v1 %s %d %s", r.messageID, position, id)
}

func (r *response) keeps() bool { return r.messageID != "" && len(r.calls) > 1 && r.streams.Load() }

// keep is for Options.After, which comes before any call that waits for this one.
func keep(ctx context.Context, result batch.Result) {
	binding, _ := batch.Bound(ctx, result.Call)
	j, ok := relay.JobOf(ctx, result.Call).(*job)
	// A read may run again, and an early one has no response yet.
	if !ok || binding.Kind == batch.KindRead || result.Err != nil || !j.response.keeps() {
		return
	}
	r := j.response
	result.Call.Args = nil // eino has them
	result.Budget = max(0, r.scheduler.budget/len(r.calls))
	data, _ := json.Marshal(result) // what cannot be kept runs again
	_ = adk.SetRunLocalValue(r.ctx, r.keptKey(j.position, j.id), string(data))
}

// recall adds the results that were kept to the restored ones.
func (r *response) recall() error {
	if r.messageID == "" {
		return nil
	}
	for _, call := range r.calls {
		value, _, _ := adk.GetRunLocalValue(r.ctx, r.keptKey(call.position, call.ID)) // outside ADK there is none
		data, kept := value.(string)
		if !kept {
			continue
		}
		var result batch.Result
		if err := json.Unmarshal([]byte(data), &result); err != nil {
			return fmt.Errorf("einobatch: the checkpoint is damaged: %w", err)
		}
		r.restored[call.position] = result
	}
	return nil
}

// forget keeps the results out of later checkpoints.
func (r *response) forget() {
	if !r.keeps() {
		return
	}
	for _, call := range r.calls {
		_ = adk.DeleteRunLocalValue(r.ctx, r.keptKey(call.position, call.ID)) // outside ADK there is none
	}
}
