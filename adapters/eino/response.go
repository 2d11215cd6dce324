package einobatch

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"
	"sync"

	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/schema"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/relay"
)

var (
	errNoResponse = errors.New("einobatch: the adapter has not seen this response: " +
		"add einobatch.Handler() to the callbacks or, outside a graph, use einobatch.WithResponse for each call of the node")
	errMisplaced = errors.New("einobatch: a call did not reach the adapter exactly once: " +
		"call Schedule once, after ToolArgumentsHandler and ToolCallMiddlewares are set")
)

// A response is one run of a ToolsNode. Eino announces its calls in order, and
// then hands them to the middleware in any order, each on its own goroutine.
type response struct {
	ctx    context.Context // the node's
	calls  []schema.ToolCall
	cutOff bool

	mu          sync.Mutex
	names       []string   // of the announced calls, with aliases resolved
	scheduler   *scheduler // nil until a call is claimed
	batch       *relay.Batch
	jobs        []*job            // in source order
	known       []*job            // in the order of names
	unknown     map[callID][]*job // not yet claimed
	added       int               // jobs before this one are in the batch
	interrupted *job              // the earliest call that eino will run again
}

type callID struct{ id, name string }

type responseKey struct{}

func responseOf(ctx context.Context) (*response, error) {
	if r, ok := ctx.Value(responseKey{}).(*response); ok {
		return r, nil
	}
	return nil, errNoResponse
}

// Two calls can agree in id, name and arguments, and eino tells a middleware
// nothing else about a call. So its number travels in front of the arguments,
// from announce to claim, where it is taken off again.
const numberPrefix = "toolbatch#"

func (r *response) announce(name, arguments string) (string, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.batch != nil {
		return "", errNoResponse
	}
	if len(r.names) == len(r.calls) {
		return "", errMisplaced
	}
	r.names = append(r.names, name)
	return numberPrefix + strconv.Itoa(len(r.names)-1) + " " + arguments, nil
}

// claim returns the job of a call that has reached the middleware.
func (s *scheduler) claim(ctx context.Context, input *compose.ToolInput) (*job, error) {
	r, err := responseOf(ctx)
	if err != nil {
		return nil, err
	}
	rest, numbered := strings.CutPrefix(input.Arguments, numberPrefix)
	digits, arguments, _ := strings.Cut(rest, " ")
	number, err := strconv.Atoi(digits)

	r.mu.Lock()
	defer r.mu.Unlock()
	if !numbered || err != nil || number < 0 || number >= len(r.names) {
		return nil, errMisplaced
	}
	r.begin(s)
	j := r.known[number]
	if j.ctx != nil {
		return nil, errMisplaced
	}
	j.ctx, j.call = ctx, batch.Call{ID: input.CallID, Name: r.names[number], Args: []byte(arguments)}
	return j, nil
}

func (r *response) claimUnknown(ctx context.Context, s *scheduler, name, arguments string) (*job, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.begin(s)
	key := callID{compose.GetToolCallID(ctx), name}
	jobs := r.unknown[key]
	if len(jobs) == 0 {
		return nil, errMisplaced
	}
	j := jobs[0]
	r.unknown[key] = jobs[1:]
	j.ctx, j.call = ctx, batch.Call{ID: key.id, Name: name, Args: []byte(arguments)}
	return j, nil
}

// begin lays out the jobs, once. The calls that were not announced are those of
// unknown tools. It needs r.mu.
func (r *response) begin(s *scheduler) {
	if r.batch != nil {
		return
	}
	r.scheduler, r.batch = s, relay.Begin(r.ctx, s.exec)
	if r.cutOff {
		r.batch.Close(relay.ErrCutOff)
	}
	for i, call := range r.calls {
		name, left := call.Function.Name, r.names[len(r.known):]
		j := &job{response: r, index: len(r.jobs), added: make(chan struct{})}
		switch {
		case len(left) == len(r.calls)-i, len(left) > 0 && left[0] == cmp.Or(s.canonical[name], name):
			r.known = append(r.known, j)
		case s.runsUnknown:
			if r.unknown == nil {
				r.unknown = map[callID][]*job{}
			}
			key := callID{call.ID, name}
			r.unknown[key] = append(r.unknown[key], j)
		default:
			continue
		}
		r.jobs = append(r.jobs, j)
	}
}

// submit adds j to the batch, as soon as the calls before it have been added.
func (r *response) submit(j *job, run batch.Dispatcher) {
	r.mu.Lock()
	defer r.mu.Unlock()
	j.run = run
	for ; r.added < len(r.jobs) && r.jobs[r.added].run != nil; r.added++ {
		next := r.jobs[r.added]
		next.ticket = r.batch.Add(next.call, next)
		close(next.added)
	}
	if r.added == len(r.jobs) {
		r.batch.Close(nil)
	}
}
