package task

import (
	"context"
	"errors"
	"fmt"

	"github.com/toolbatch/toolbatch/batch"
)

// A member is one agent of a team: the parent, or a delegate.
type member struct {
	team *Team
	grant
	depth int

	// The team's mutex guards these.
	exec      *batch.Executor // a delegate's, once it has one
	closed    bool            // it starts no more delegates and, if it is one, no more calls
	delegates []*delegate     // those it started, oldest first
	dropped   int             // reports that were forgotten unread, and that the model has not been told of
	changed   chan struct{}   // closed when one of them settles; nil while nobody waits
}

func (m *member) dispatch(ctx context.Context, call batch.Call) (batch.Output, error) {
	if tool, ok := m.team.tools[call.Name]; ok {
		job, err := tool.Job(ctx, call)
		if err != nil {
			return batch.Output{}, err
		}
		return job.Run(ctx, m)
	}
	return m.team.dispatch(ctx, call)
}

// permit returns why a delegate may not make a call. Its executor asks again after
// Before has rewritten the call, and just before the call starts.
func (m *member) permit(call batch.Call, access batch.Access) error {
	m.team.mu.Lock()
	closed := m.closed
	m.team.mu.Unlock()
	limit := m.team.opts.MaxDepth
	switch {
	case closed:
		return errors.New("not run: this agent has been stopped")
	case m.depth >= limit && isOwn(call.Name):
		return fmt.Errorf("this agent cannot use %q, since delegates nest at most %d deep; do the work yourself", call.Name, limit)
	}
	if err := m.lists(call.Name); err != nil {
		return err
	}
	if m.readOnly && access.Kind != batch.KindRead && !access.ReadOnly && !isOwn(call.Name) {
		return fmt.Errorf("this agent is read-only, and this %s call might not be: check its arguments, or leave the change to your report", call.Name)
	}
	return nil
}
