package relay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/toolbatch/toolbatch/batch"
)

// ErrCutOff is why an adapter runs no call of an incomplete response.
var ErrCutOff = errors.New("the response was cut off, by a token limit, a filter or a lost connection")

// dropWait lets the reads that heed their context end before the framework goes on.
const dropWait = 100 * time.Millisecond

// A Batch is the calls of one response. Its methods are safe for concurrent use.
type Batch struct {
	inner      *batch.Batch
	id         atomic.Uint64 // of inner, once one of its calls has shown it
	released   atomic.Bool
	dropped    context.Context // ends when the batch is finished with no release
	drop       context.CancelFunc
	delivering sync.WaitGroup
	finish     sync.Once
	ended      chan struct{}

	mu      sync.Mutex // guards the rest
	tickets []*Ticket
	closed  error // why a call that is added now is skipped
}

// Begin starts a batch on an executor from [NewExecutor]. The caller must call [Batch.Finish].
func Begin(ctx context.Context, exec *batch.Executor) *Batch {
	b := &Batch{ended: make(chan struct{})}
	b.dropped, b.drop = context.WithCancel(context.Background())
	b.inner = exec.Begin(context.WithValue(ctx, batchKey{}, b))
	b.delivering.Go(func() {
		for i, result := range b.inner.Results() {
			b.ticket(i).deliver(result)
		}
	})
	return b
}

func (b *Batch) ticket(index int) *Ticket {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.tickets[index]
}

// Add appends a call, and does not block. A read starts as soon as the policy
// allows. Any other call also waits for [Batch.Release]. After Release or Finish
// the call is skipped.
func (b *Batch) Add(call batch.Call, job Job) *Ticket {
	t := &Ticket{batch: b, job: job, done: make(chan struct{})}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed != nil {
		t.deliver(batch.Result{Call: call, Status: batch.StatusSkipped, Err: fmt.Errorf("not run: %w", b.closed)})
		return t
	}
	b.tickets = append(b.tickets, t)
	b.inner.Add(call)
	return t
}

// Release says that the framework is going to ask for every call that has been
// added, and for no other. They may now have effects. Release does not block, and
// does nothing after Release or Finish.
func (b *Batch) Release() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed != nil {
		return
	}
	b.closed = errors.New("its batch was already complete")
	tickets := b.tickets
	b.released.Store(true)
	b.inner.Eager()
	// Results holds a large result back until the batch has ended, and Finish
	// comes only after the framework has taken them all.
	b.delivering.Go(func() {
		for i, t := range slices.Backward(tickets) { // the last first, to share the budget fairly
			t.deliver(b.inner.Wait(i))
		}
	})
}

// Finish ends the batch, and waits until every ticket is done and the events are
// delivered. Only the first call's cause counts.
//
// A nil cause means that the framework has kept the results for the model, which
// then counts as having seen them, unless a call has paused. With any other, the model
// has seen nothing and the calls that have not started are skipped. If the batch was
// not released, the running reads are canceled too. The framework never asked for
// them, so Finish waits 100 ms at most, and one that goes on keeps its locks until it ends.
func (b *Batch) Finish(cause error) {
	b.finish.Do(func() {
		b.mu.Lock()
		b.closed = cmp.Or(b.closed, cause, errors.New("its batch has ended"))
		b.mu.Unlock()
		if cause != nil && !b.released.Load() {
			b.drop()
		}
		go func() {
			b.inner.Finish(cause)
			b.delivering.Wait()
			close(b.ended)
		}()
	})
	var late <-chan time.Time
	if b.dropped.Err() != nil {
		late = time.After(dropWait)
	}
	select {
	case <-b.ended:
	case <-late:
	}
}

// A Ticket stands for the result of one call.
type Ticket struct {
	batch  *Batch
	job    Job
	once   sync.Once
	done   chan struct{}
	result batch.Result
}

func (t *Ticket) deliver(result batch.Result) {
	t.once.Do(func() {
		t.result = result
		close(t.done)
	})
}

// Done is closed when the result is ready, which is after all earlier calls have
// finished. A large result also waits for the later calls and for Release, since
// its share of the budget depends on theirs.
func (t *Ticket) Done() <-chan struct{} { return t.done }

// Result waits for Done and returns the result. Give the model its Text.
func (t *Ticket) Result() batch.Result {
	<-t.done
	return t.result
}

// Refused reports whether the executor rejected or skipped the call, or ended it
// at its timeout. A framework may take any error for the end of its run, so such
// a result should go back as text, for the model to read.
func Refused(result batch.Result) bool {
	return result.Status == batch.StatusRejected || result.Status == batch.StatusSkipped || errors.Is(result.Err, batch.ErrTimeout)
}
