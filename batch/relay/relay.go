// Package relay runs a batch for a framework that keeps its own loop. Such a
// framework brings the code for each call and wants each result back on its
// own, where an executor has one dispatcher and returns all results together.
package relay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/toolbatch/toolbatch/batch"
)

// ErrCutOff is why no call of an incomplete response runs.
var ErrCutOff = errors.New("the response was cut off, by a token limit, a filter or a lost connection")

// A Job is the framework's side of one call.
type Job interface {
	// Run is the call's dispatcher.
	Run(context.Context, batch.Call) (batch.Output, error)
}

// NewExecutor returns an executor for [Begin]. opts may be nil.
func NewExecutor(opts *batch.Options) (*batch.Executor, error) {
	var o batch.Options
	if opts != nil {
		o = *opts
	}
	// The response is complete before its first call is added, and a framework
	// may want a write's result before it hands over the next call.
	o.EagerEffects = true
	wrap := o.Wrap
	o.Wrap = func(dispatch batch.Dispatcher) batch.Dispatcher {
		if wrap != nil {
			dispatch = wrap(dispatch)
		}
		// The job is looked up first, since the host's wrapper may change the call.
		return func(ctx context.Context, call batch.Call) (batch.Output, error) {
			job := JobOf(ctx, call)
			if job == nil {
				return batch.Output{}, errors.New("this executor runs only the calls that its framework hands it")
			}
			return dispatch(context.WithValue(ctx, key{}, job), call)
		}
	}
	return batch.New(func(ctx context.Context, call batch.Call) (batch.Output, error) {
		return ctx.Value(key{}).(Job).Run(ctx, call)
	}, &o)
}

// Under key a batch's context has the *Batch, and a running call's has the Job.
// So a batch that a tool begins cannot find the jobs of the one around it.
type key struct{}

// JobOf returns the job of call, given the context of a hook, or else nil.
func JobOf(ctx context.Context, call batch.Call) Job {
	b, _ := ctx.Value(key{}).(*Batch)
	binding, bound := batch.Bound(ctx, call)
	if b == nil || !bound {
		return nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.tickets[binding.Index].job
}

// A Batch is the calls of one response. Its methods are safe for concurrent use.
type Batch struct {
	inner *batch.Batch
	ended chan struct{}

	mu      sync.Mutex
	tickets []*Ticket
	closed  error // why a call that is added now is skipped
}

// Begin starts a batch on an executor from [NewExecutor]. The caller must close it.
func Begin(ctx context.Context, exec *batch.Executor) *Batch {
	b := &Batch{ended: make(chan struct{})}
	b.inner = exec.Begin(context.WithValue(ctx, key{}, b))
	go b.deliver()
	return b
}

func (b *Batch) deliver() {
	defer close(b.ended)
	for i, result := range b.inner.Results() {
		b.mu.Lock()
		t := b.tickets[i]
		b.mu.Unlock()
		t.result = result
		close(t.done)
	}
}

// Add appends a call, which starts as soon as the policy allows. It does not
// block. After Close the call is skipped, for the cause given there.
func (b *Batch) Add(call batch.Call, job Job) *Ticket {
	t := &Ticket{job: job, done: make(chan struct{})}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed != nil {
		t.result = batch.Result{Call: call, Status: batch.StatusSkipped, Err: fmt.Errorf("not run: %w", b.closed)}
		close(t.done)
		return t
	}
	b.tickets = append(b.tickets, t)
	b.inner.Add(call)
	return t
}

// Close ends the batch, as [batch.Batch.Finish] does, but does not block. Only
// the first call counts.
func (b *Batch) Close(cause error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed == nil {
		b.closed = cmp.Or(cause, errors.New("its batch has ended"))
		go b.inner.Finish(cause)
	}
}

// Wait blocks until the batch is closed, its calls have their results and its
// events are delivered.
func (b *Batch) Wait() { <-b.ended }

// A Ticket stands for the result of one call.
type Ticket struct {
	job    Job
	done   chan struct{}
	result batch.Result
}

// Done is closed once this call and all earlier ones have their results.
func (t *Ticket) Done() <-chan struct{} { return t.done }

// Result waits for Done and returns the result.
func (t *Ticket) Result() batch.Result {
	<-t.done
	return t.result
}

// Refused reports whether the executor kept the call from running for a reason
// that the model should hear. A framework takes any error for the end of its
// run, so such a result goes back as text.
func Refused(result batch.Result) bool {
	return result.Status == batch.StatusRejected || result.Status == batch.StatusSkipped
}
