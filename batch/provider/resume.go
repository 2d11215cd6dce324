package provider

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/toolbatch/toolbatch/batch"
)

// Paused reports whether the finished batch has a paused call. No result may then
// go to the model, since an API takes the results of a turn only all together.
func (r *Response) Paused() bool { return r.paused }

// settle notes a pause, and returns the error for the response.
func (r *Response) settle(results []batch.Result, err error) error {
	for i := range results {
		switch result := &results[i]; {
		case result.Status != batch.StatusPaused:
		case err == nil:
			r.paused = true
		default: // a resume would start nothing
			*result = batch.Result{Call: result.Call, Status: batch.StatusSkipped, Err: fmt.Errorf("not run: %w", err)}
		}
	}
	if r.paused && r.batch.Err() != nil {
		return fmt.Errorf("the batch is paused, but its journal is incomplete: %w", r.batch.Err())
	}
	return err
}

// ErrOtherTurn means that a resumed batch does not hold the calls that the conversation ends with.
var ErrOtherTurn = errors.New("the conversation ends with other calls than the journal has")

// Resume is [Response.Finish] for a batch from [batch.Executor.Resume], which has
// its calls already. First open a call for each one that the stored conversation
// ends with. If they are not the batch's, the batch is finished all the same, and
// its results come with [ErrOtherTurn].
//
// If none was opened, the process died before it could store the assistant's turn.
// Resume then reports rebuilt, and [Response.Calls] has the calls as they ran.
func (r *Response) Resume() (results []batch.Result, rebuilt bool, err error) {
	ran := slices.Clone(r.batch.Finish(nil))
	err = r.settle(ran, nil)
	if len(r.waiting) == 0 {
		r.rebuild(ran)
		return ran, true, err
	}
	r.calls, r.waiting = slices.DeleteFunc(r.waiting, (*Call).Dropped), nil
	results = r.pair(ran)
	for i, c := range r.calls {
		c.index, c.sealed = i, true
		if results[i].Status == 0 || results[i].Call.ID != c.ID {
			return ran, false, ErrOtherTurn
		}
	}
	return results, false, err
}

func (r *Response) rebuild(ran []batch.Result) {
	for i, result := range ran {
		c := &Call{ID: result.Call.ID, Name: cmp.Or(result.Call.Name, "_"), response: r, index: i, sealed: true}
		c.Write(string(result.Call.Args))
		r.identify(c)
		r.calls = append(r.calls, c)
	}
}
