package task

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/toolbatch/toolbatch/batch"
)

const maxWaitSeconds = 24 * 60 * 60

type taskArgs struct {
	Description  string `json:"description,omitempty" jsonschema:"What the task is, in a few words."`
	Prompt       string `json:"prompt" jsonschema:"The whole brief, including what to report. The agent sees nothing of this conversation."`
	SubagentType string `json:"subagent_type,omitempty" jsonschema:"The kind of agent."`
	// Models send these from habit. Every task runs in the background.
	Model           string `json:"model,omitempty" hidden:"true"`
	RunInBackground bool   `json:"run_in_background,omitempty" hidden:"true"`
}

type waitArgs struct {
	IDs            []string `json:"ids,omitempty" jsonschema:"The tasks to wait for. Default: every task whose report you have not seen."`
	Mode           string   `json:"mode,omitempty" enum:"all,any" jsonschema:"Wait for all of them (the default), or for any one."`
	MinCompleted   int      `json:"min_completed,omitempty" minimum:"0" jsonschema:"Return once this many have ended. Takes precedence over mode."`
	TimeoutSeconds *float64 `json:"timeout_seconds,omitempty" minimum:"0" jsonschema:"The longest time to wait. 0 returns at once."`
	TaskID         *string  `json:"task_id,omitempty" hidden:"true"`
}

type stopArgs struct {
	IDs    []string `json:"ids,omitempty" jsonschema:"The tasks to stop. Default: all that are running."`
	TaskID *string  `json:"task_id,omitempty" hidden:"true"`
}

// withID adds the single id that models send from habit. An empty one names no task,
// and must not be taken for the default of all.
func withID(ids []string, id *string) []string {
	if id == nil {
		return ids
	}
	return append(ids, *id)
}

func (m *member) task(ctx context.Context, args taskArgs) (batch.Output, error) {
	kind, err := m.team.kind(args.SubagentType)
	if err != nil {
		return batch.Output{}, err
	}
	status, err := m.start(ctx, kind, args)
	if err != nil {
		return batch.Output{}, err
	}
	text := fmt.Sprintf("Started %s in the background. Call TaskWait for its report.", status.ID)
	return batch.Output{Text: text, Value: []Status{status}}, nil
}

func (m *member) wait(ctx context.Context, args waitArgs) (batch.Output, error) {
	t := m.team
	timeout := t.opts.WaitTimeout
	if args.TimeoutSeconds != nil {
		timeout = time.Duration(min(*args.TimeoutSeconds, maxWaitSeconds) * float64(time.Second))
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	delegates, err := m.findLocked(withID(args.IDs, args.TaskID), func(d *delegate) bool { return !d.read })
	if err != nil {
		return batch.Output{}, err
	}
	need := len(delegates)
	if args.Mode == "any" {
		need = 1
	}
	need = min(cmp.Or(args.MinCompleted, need), len(delegates))
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if m.awaitLocked(limited, delegates, need) {
		return m.reportsLocked(ctx, delegates, "There is no task to wait for."), nil
	}
	if err := ctx.Err(); err != nil {
		return listingLocked(delegates), err
	}
	out := m.reportsLocked(ctx, delegates, "")
	out.Text = fmt.Sprintf("Timed out after %v, with %d of %d ended. The rest go on.\n\n%s",
		timeout, countSettledLocked(delegates), len(delegates), out.Text)
	return out, nil
}

func (m *member) list(context.Context, struct{}) (batch.Output, error) {
	m.team.mu.Lock()
	defer m.team.mu.Unlock()
	return listingLocked(m.delegates), nil
}

func (m *member) stop(ctx context.Context, args stopArgs) (batch.Output, error) {
	m.team.mu.Lock()
	defer m.team.mu.Unlock()
	delegates, err := m.findLocked(withID(args.IDs, args.TaskID), func(d *delegate) bool { return d.State == Running })
	if err != nil {
		return batch.Output{}, err
	}
	for _, d := range delegates {
		d.stopLocked()
	}
	if !m.awaitLocked(ctx, delegates, len(delegates)) {
		return listingLocked(delegates), ctx.Err()
	}
	return m.reportsLocked(ctx, delegates, "No task is running."), nil
}

// awaitLocked reports whether need of m's delegates settled before ctx ended.
// It lets go of the team's mutex while it waits.
func (m *member) awaitLocked(ctx context.Context, delegates []*delegate, need int) bool {
	for countSettledLocked(delegates) < need {
		if ctx.Err() != nil {
			return false
		}
		if m.changed == nil {
			m.changed = make(chan struct{})
		}
		changed := m.changed
		m.team.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		}
		m.team.mu.Lock()
	}
	return true
}
