package einobatch

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/schema"

	"github.com/toolbatch/toolbatch/batch/relay"
)

var (
	errPreviewed = errors.New("previewed")
	errDropped   = errors.New("the agent dropped the response")
)

// Under previewKey, a context has the job that the adapter's copy of the node is to bind.
type previewKey struct{}

func previewOf(ctx context.Context) *job {
	j, _ := ctx.Value(previewKey{}).(*job)
	return j
}

// An earlyResponse is one that the model is still streaming. Its calls go into a
// batch as they become whole, where the reads start. The node takes that batch
// over if its message begins with those calls. Methods on nil do nothing.
type earlyResponse struct {
	agent   *watcher
	graph   *graphRun
	ctx     *nodeContext
	options []compose.ToolsNodeOption
	taken   chan struct{} // closed when the batch is handed over or dropped

	mu        sync.Mutex // guards the rest
	assembler relay.Assembler
	unindexed int
	calls     []relay.Fragment // the whole ones
	jobs      []*job           // of the first calls
	batch     *relay.Batch     // nil before the first job, and once it is dropped or handed over
	routed    bool             // the response is known to go to the node
	stopped   bool             // no more calls are added
}

func (e *earlyResponse) see(chunk *schema.Message) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.stopped || chunk == nil {
		return
	}
	for _, call := range chunk.ToolCalls {
		fragment := relay.Fragment{Index: e.unindexed, ID: call.ID, Name: call.Function.Name, Args: call.Function.Arguments}
		if call.Index != nil {
			fragment.Index = *call.Index
		} else {
			e.unindexed++ // to eino, each of these is a call of its own
		}
		e.calls = append(e.calls, e.assembler.Add(fragment)...)
	}
	e.startLocked()
}

func (e *earlyResponse) route() {
	if e == nil {
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.routed = true
	e.startLocked()
}

// startLocked adds the calls that have become whole to the batch.
func (e *earlyResponse) startLocked() {
	for e.routed && !e.stopped && len(e.jobs) < len(e.calls) {
		call := e.calls[len(e.jobs)]
		j := &job{position: len(e.jobs), id: call.ID, graph: e.graph, early: e}
		if !e.preview(j, call) {
			e.stopped = true // no later call can be placed without this one
			return
		}
		if e.batch == nil {
			e.batch = relay.Begin(e.ctx, e.agent.scheduler.exec)
		}
		j.addTo(e.batch)
		e.jobs = append(e.jobs, j)
	}
}

// preview passes call through the copy of the node, which finds its tool and applies
// the aliases and the host's handler. The adapter's middleware then binds j to the
// rest of the chain, and returns without running it. It reports whether j is bound.
func (e *earlyResponse) preview(j *job, call relay.Fragment) bool {
	// A panic comes again in the real node, where eino makes it an error. Here it could end the process.
	defer func() { _ = recover() }()
	function := schema.FunctionCall{Name: call.Name, Arguments: call.Args}
	message := schema.AssistantMessage("", []schema.ToolCall{{ID: call.ID, Function: function}})
	_, err := e.agent.node.Stream(context.WithValue(e.ctx, previewKey{}, j), message, e.options...)
	return errors.Is(err, errPreviewed)
}

// adopt takes the jobs of e, if they are the first calls of r, and drops them otherwise.
func (r *response) adopt(e *earlyResponse) {
	if e == nil {
		return
	}
	e.mu.Lock()
	e.stopped = true
	jobs, calls, open := e.jobs, e.calls[:len(e.jobs)], e.batch != nil
	e.mu.Unlock()
	same := func(early relay.Fragment, call pendingCall) bool {
		return early.Is(call.ID, call.Function.Name, call.Function.Arguments)
	}
	if open && !r.cutOff && len(calls) <= len(r.calls) && slices.EqualFunc(calls, r.calls[:len(calls)], same) {
		r.early, r.started = e, jobs
	} else {
		e.drop()
	}
}

// handOver returns the batch, which is now the caller's to finish, or nil if it
// has been dropped. It is not done at adopt, as the node may yet refuse the message.
func (e *earlyResponse) handOver(node context.Context) *relay.Batch {
	if e != nil && node.Done() != e.ctx.Done() {
		// A callback has given the node a deadline or a cancellation that the batch would miss.
		e.agent.ownDeadline.Store(true)
		e.drop()
	}
	b := e.take()
	if b != nil {
		e.ctx.started.Store(&node)
		close(e.taken)
	}
	return b
}

// drop cancels the calls, unless they have been handed over.
func (e *earlyResponse) drop() {
	if b := e.take(); b != nil {
		close(e.taken)
		b.Finish(errDropped)
	}
}

func (e *earlyResponse) take() *relay.Batch {
	if e == nil {
		return nil
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	b := e.batch
	e.batch, e.stopped = nil, true
	return b
}
