package einobatch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/schema"

	"github.com/toolbatch/toolbatch/batch"
)

// A checkpoint is what the adapter adds to eino's when a node is interrupted. Eino
// keeps results by id, so it takes every call with that id for finished, and gives
// them all one result. This is a stored format.
type checkpoint struct {
	// Results is a JSON object: by position, the finished calls whose id is repeated.
	Results []byte
	// Seen is the executor's record of what the model has seen.
	Seen []byte
}

func init() {
	schema.RegisterName[*checkpoint]("toolbatch_checkpoint_v1")
	schema.RegisterName[*Pause]("toolbatch_pause_v1")
}

func checkpointAddress(node context.Context) context.Context { return below(node, "checkpoint") }

// nodeState is a ToolsNode's own state after an interrupt. The maps are eino's, not copies.
type nodeState struct {
	message  *schema.Message
	plain    map[string]string
	enhanced map[string]*schema.ToolResult
}

// nodeStateOf returns nil unless the node is being resumed.
func nodeStateOf(ctx context.Context) (*nodeState, error) {
	_, _, state := compose.GetInterruptState[any](ctx)
	// A lambda that calls a node may have a state of its own at this address.
	t := reflect.TypeOf(state)
	if t == nil || t.Kind() != reflect.Pointer || t.Elem().PkgPath() != reflect.TypeFor[compose.ToolsNode]().PkgPath() {
		return nil, nil
	}
	return readNodeState(state)
}

func readNodeState(state any) (*nodeState, error) {
	message, err1 := field[*schema.Message](state, "Input")
	plain, err2 := field[map[string]string](state, "ExecutedTools")
	enhanced, err3 := field[map[string]*schema.ToolResult](state, "ExecutedEnhancedTools")
	if err := errors.Join(err1, err2, err3); err != nil {
		return nil, err
	}
	return &nodeState{message, plain, enhanced}, nil
}

func (s *nodeState) executed(id string) bool {
	if s == nil {
		return false
	}
	_, plain := s.plain[id]
	_, enhanced := s.enhanced[id]
	return plain || enhanced
}

// restore reads the adapter's checkpoint. It makes eino forget the results of
// repeated ids, so that it asks for those calls again and gets each one's own.
func (r *response) restore(state *nodeState) error {
	_, found, saved := compose.GetInterruptState[*checkpoint](checkpointAddress(r.ctx))
	if found {
		r.seen = saved.Seen
		if err := json.Unmarshal(saved.Results, &r.restored); err != nil {
			return fmt.Errorf("einobatch: the checkpoint is damaged: %w", err)
		}
	}
	for id := range r.repeated {
		if !state.executed(id) {
			continue
		}
		if !found {
			return fmt.Errorf("einobatch: the checkpoint does not say which of the calls with the id %q have finished", id)
		}
		delete(state.plain, id)
		delete(state.enhanced, id)
	}
	return nil
}

// save fills the checkpoint in, once every call has its result. Eino encodes it
// after the node has returned. What cannot be saved is left out: with no results
// the resume fails, and with no record the model has to read a file again.
func (r *response) save() {
	results := map[int]batch.Result{}
	for position, result := range r.restored {
		results[position] = result
	}
	for _, j := range r.jobs {
		if result := j.ticket.Result(); r.repeated[j.id] && result.Status != batch.StatusPaused {
			result.Call.Args = nil // eino has them
			results[j.position] = result
		}
	}
	r.saved.Results, _ = json.Marshal(results)
	r.saved.Seen, _ = r.scheduler.exec.SaveSeen()
}
