package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/toolbatch/toolbatch/batch"
)

const (
	grace   = 20 * time.Millisecond
	timeout = 2 * time.Millisecond // of the calls that are meant to outlast it
)

type fault uint8

const (
	none fault = iota
	fails
	panics
	exits
	denied
	cancels // cancels its own batch while it runs
	deaf    // does the same, and then outlasts the grace
	slow    // runs until its timeout cancels it
	stuck   // does the same, and then outlasts the grace
)

var errPlanned = errors.New("planned fault")

// A response is a random batch, with what its tools need to act it out. A call's ID is its index.
type response struct {
	calls  []batch.Call
	parts  []part
	cancel context.CancelFunc
	began  time.Time
	asked  atomic.Int32 // how many calls lie up to the latest that opened a prompt
}

type part struct {
	index int
	counter
	fault      fault
	answer     answer
	dispatched atomic.Int32
}

// A counter is a file of the workspace, or a resource with that number.
type counter struct {
	file  int
	apart bool
}

type responseKey struct{}

func newResponse(random *rand.Rand, faults, mayDelegate bool) *response {
	r := &response{parts: make([]part, 2+random.IntN(10)), began: time.Now()}
	near := random.IntN(files)
	for i := range r.parts {
		p := &r.parts[i]
		p.index, p.file = i, (near+random.IntN(4))%files
		if roll := random.IntN(100); faults && roll <= int(stuck) {
			p.fault = fault(roll)
		}
		path := []string{"", "./", "alias/"}[random.IntN(3)] + fileName(p.file)
		name, args := "Read", fmt.Sprintf(`{"path":%q}`, path)
		switch roll := random.IntN(100); {
		case roll < 30:
			name = "Edit"
		case roll < 35:
			name = "EditThenRead"
		case roll < 40:
			name, args = "Grep", fmt.Sprintf(`{"path":%q}`, folderName(p.file))
		case roll < 43:
			name = "Bash"
		case roll < 46 && mayDelegate:
			name = "Task"
			args = fmt.Sprintf(`{"description":"work","prompt":"%d","subagent_type":"worker"}`, random.Uint64())
		case roll < 47 && mayDelegate:
			name, args = "TaskList", "{}"
		case roll >= 90:
			name, p.apart = []string{"Count", "Tally"}[roll%2], true
			args = fmt.Sprintf(`{"resource":%q}`, fileName(p.file))
		}
		plain := name == "Read" || name == "Edit" || p.apart
		if plain && faults {
			p.answer = drawAnswer(random)
		}
		if p.fault >= slow && plain {
			args = `{"slow":"yes",` + args[1:]
		} else if p.fault >= slow {
			p.fault = none
		}
		r.calls = append(r.calls, batch.Call{ID: strconv.Itoa(i), Name: name, Args: []byte(args)})
	}
	return r
}

// verify checks that each call has one result, which tells the truth, and that
// no call saw a counter from before an earlier edit in the batch.
func (r *response) verify(results []batch.Result) error {
	if len(results) != len(r.calls) {
		return fmt.Errorf("%d results for %d calls", len(results), len(r.calls))
	}
	edited := make(map[counter]uint64)
	for i, result := range results {
		p, name := &r.parts[i], r.calls[i].Name
		dispatched, ours := p.dispatched.Load(), name != "Task" && name != "TaskList"
		// A call that paused was dispatched, and yet has not run.
		certain := result.Status != batch.StatusAbandoned && p.answer != pauses
		switch {
		case result.Call.ID != r.calls[i].ID || (result.Err == nil) != (result.Status == batch.StatusSucceeded):
			return fmt.Errorf("result %d is %+v", i, result)
		case errors.Is(result.Err, batch.ErrLockTimeout):
			return fmt.Errorf("deadlock or starvation: %w", result.Err)
		case dispatched > 1, ours && certain && result.Status.Ran() != (dispatched == 1):
			return fmt.Errorf("a call that is reported as %v was dispatched %d times", result.Status, dispatched)
		}
		count, ok := result.Output.Value.(uint64)
		if ok && count < edited[p.counter] {
			return fmt.Errorf("stale read of %s: %d after an edit left %d", fileName(p.file), count, edited[p.counter])
		}
		if ok && name != "Read" && name != "Grep" && name != "Count" {
			edited[p.counter] = count
		}
	}
	return nil
}
