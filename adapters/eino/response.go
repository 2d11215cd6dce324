package einobatch

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cloudwego/eino/adk"
	"github.com/cloudwego/eino/callbacks"
	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/schema"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/relay"
)

var (
	errNoResponse = errors.New("einobatch: the adapter has not seen this response: " +
		"add einobatch.Handler() to the callbacks or, outside a graph, use einobatch.WithResponse for each call of the node")
	errMisplaced = errors.New("einobatch: a call did not reach the adapter exactly once: " +
		"call Schedule once, after the rest of the config is set")
)

// A response is one run of a ToolsNode. Eino announces its calls in order, and
// then hands them to the middleware in any order, each on its own goroutine.
type response struct {
	// These are set before the first call is claimed.
	ctx       context.Context // the node's
	info      *callbacks.RunInfo
	err       error // why nothing may run
	calls     []pendingCall
	cutOff    bool
	messageID string          // ADK's
	repeated  map[string]bool // ids
	restored  map[int]batch.Result
	seen      []byte // from the checkpoint
	early     *earlyResponse
	started   []*job // the first calls, which early has in its batch

	// These are set when the first call is claimed.
	scheduler *scheduler
	batch     *relay.Batch
	jobs      []*job // in source order, without the restored ones
	released  chan struct{}
	ended     chan struct{}
	saved     *checkpoint
	putOff    func() error // the one interrupt of all the calls that wait for a paused one
	attach    sync.Once    // saved, to one interrupt
	streams   atomic.Bool  // one of the calls is of a streaming tool

	mu        sync.Mutex // guards the rest
	names     []string   // of the announced calls, with aliases resolved
	unclaimed map[callKey][]*job
	patience  *time.Timer
	arrived   int
	failed    error // why no call can be claimed
}

// A pendingCall is one that the node is going to ask for.
type pendingCall struct {
	schema.ToolCall
	position int
}

type responseKey struct{}

func newResponse(ctx context.Context, message *schema.Message) *response {
	r := &response{ctx: ctx, repeated: map[string]bool{}, restored: map[int]batch.Result{}}
	state, err := nodeStateOf(ctx)
	if state != nil {
		message = state.message
	}
	if r.err = err; err != nil || message == nil {
		return r
	}
	r.cutOff, r.messageID = cutOff(message), adk.GetMessageID(message)
	ids := make(map[string]bool, len(message.ToolCalls))
	for _, call := range message.ToolCalls {
		if ids[call.ID] {
			r.repeated[call.ID] = true
		}
		ids[call.ID] = true
	}
	if state != nil {
		r.err = r.restore(state)
	}
	for i, call := range message.ToolCalls {
		if !state.executed(call.ID) {
			r.calls = append(r.calls, pendingCall{call, i})
		}
	}
	r.err = cmp.Or(r.err, r.recall())
	return r
}

func responseOf(ctx context.Context) (*response, error) {
	if r, ok := ctx.Value(responseKey{}).(*response); ok {
		return r, r.err
	}
	return nil, errNoResponse
}

// A callKey finds the job of a call that has reached the adapter.
type callKey struct {
	id string
	// Two calls can agree in id, name and arguments, and eino tells a middleware
	// nothing else. So where ids repeat, a number travels in front of the arguments.
	number string
	// The handler of unknown tools gets no such number, but its arguments are the model's.
	unknownName, unknownArguments string
}

const numberPrefix = "toolbatch#"

// announce notes the next call that has a tool, and returns its arguments for
// eino. rewrite is the host's handler, which an early call has been through.
func (r *response) announce(ctx context.Context, name string, rewrite func() (string, error)) (string, error) {
	r.mu.Lock()
	number, begun := len(r.names), r.unclaimed != nil
	if !begun {
		r.names = append(r.names, name)
		r.ctx = ctx // it has what the handlers after the adapter's have added
	}
	r.mu.Unlock()
	switch {
	case begun:
		return "", errNoResponse
	case number >= len(r.calls):
		return "", errMisplaced
	case number < len(r.started):
		rewrite = func() (string, error) { return r.started[number].bound().arguments, nil }
	}
	arguments, err := rewrite()
	if err != nil || len(r.repeated) == 0 {
		return arguments, err
	}
	return numberPrefix + strconv.Itoa(number) + " " + arguments, nil
}

// keyOf returns the key of an announced call, and its arguments without the number.
func (r *response) keyOf(id, arguments string) (callKey, string) {
	if len(r.repeated) == 0 {
		return callKey{id: id}, arguments
	}
	number, arguments, _ := strings.Cut(arguments, " ")
	return callKey{id: id, number: number}, arguments
}

func (r *response) claim(s *scheduler, key callKey) (*job, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.unclaimed == nil {
		r.beginLocked(s)
	}
	jobs := r.unclaimed[key]
	if len(jobs) == 0 {
		return nil, cmp.Or(r.failed, errMisplaced)
	}
	r.unclaimed[key] = jobs[1:]
	return jobs[0], nil
}

// beginLocked lays out the jobs. The calls that were not announced are those of unknown tools.
func (r *response) beginLocked(s *scheduler) {
	r.scheduler, r.saved, r.unclaimed = s, new(checkpoint), map[callKey][]*job{}
	r.released, r.ended = make(chan struct{}), make(chan struct{})
	r.putOff = sync.OnceValue(func() error { return compose.Interrupt(below(r.ctx, "put off"), nil) })
	if r.seen != nil {
		r.failed = s.exec.RestoreSeen(r.seen)
	}
	if r.failed != nil || !s.runsUnknown && len(r.names) != len(r.calls) {
		return
	}
	r.batch = r.early.handOver(r.ctx)
	announced := 0
	for i, call := range r.calls {
		j := &job{position: call.position, id: call.ID, name: call.Function.Name, graph: graphRunOf(r.ctx)}
		key := callKey{id: j.id, unknownName: j.name, unknownArguments: call.Function.Arguments}
		left := r.names[announced:]
		if len(left) == len(r.calls)-i || len(left) > 0 && (i < len(r.started) || left[0] == cmp.Or(s.canonical[j.name], j.name)) {
			j.name = left[0]
			key, _ = r.keyOf(j.id, numberPrefix+strconv.Itoa(announced))
			announced++
		}
		if r.batch != nil && i < len(r.started) {
			j = r.started[i]
		}
		j.response = r
		r.unclaimed[key] = append(r.unclaimed[key], j)
		if result, ok := r.restored[j.position]; ok {
			j.restored = &result
		} else {
			r.jobs = append(r.jobs, j)
		}
	}
}
