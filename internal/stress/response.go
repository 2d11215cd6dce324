package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/toolbatch/toolbatch/batch"
)

const grace = 20 * time.Millisecond

type fault uint8

const (
	none fault = iota
	fails
	panics
	exits
	denied
	cancels // cancels its own batch while it runs
	deaf    // does the same, and then outlasts the grace
)

var errPlanned = errors.New("planned fault")

// A response is a random batch, with what its tools need to act it out. A call's ID is its index.
type response struct {
	calls  []batch.Call
	parts  []part
	cancel context.CancelFunc
}

type part struct {
	file       int
	fault      fault
	dispatched atomic.Int32
}

type responseKey struct{}

func newResponse(random *rand.Rand, faults, mayDelegate bool) *response {
	r := &response{parts: make([]part, 2+random.IntN(10))}
	near := random.IntN(files)
	for i := range r.parts {
		p := &r.parts[i]
		p.file = (near + random.IntN(4)) % files
		if roll := random.IntN(100); faults && roll <= int(deaf) {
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
		}
		r.calls = append(r.calls, batch.Call{ID: strconv.Itoa(i), Name: name, Args: []byte(args)})
	}
	return r
}

// partOf returns nil for a call that a tool nested.
func partOf(ctx context.Context, call batch.Call) (*response, *part) {
	i, err := strconv.Atoi(call.ID)
	if err != nil {
		return nil, nil
	}
	r := ctx.Value(responseKey{}).(*response)
	return r, &r.parts[i]
}

func before(ctx context.Context, call *batch.Call) error {
	if _, p := partOf(ctx, *call); p != nil && p.fault == denied {
		return errPlanned
	}
	return nil
}

// dispatch returns the counter that the call saw or left as its Value.
func (s *run) dispatch(ctx context.Context, call batch.Call) (batch.Output, error) {
	r, p := partOf(ctx, call)
	if p == nil {
		count, err := s.workspace.read(ctx.Value(nestedKey{}).(int))
		s.fail(err)
		return batch.Output{Value: count}, nil
	}
	p.dispatched.Add(1)
	pause := func() {
		if p.fault == cancels || p.fault == deaf {
			r.cancel()
		}
		if p.fault == deaf {
			time.Sleep(3 * grace)
		}
		runtime.Gosched()
	}
	count, err := s.act(ctx, call, p.file, pause)
	s.fail(err)
	switch p.fault {
	case fails:
		return batch.Output{}, errPlanned
	case panics:
		panic(errPlanned)
	case exits:
		runtime.Goexit()
	}
	if call.Name == "Bash" {
		return batch.Output{}, nil
	}
	return batch.Output{Value: count}, nil
}

type nestedKey struct{}

func (s *run) act(ctx context.Context, call batch.Call, file int, pause func()) (uint64, error) {
	switch call.Name {
	case "Edit":
		return s.workspace.increment(file, pause)
	case "EditThenRead":
		count, err := s.workspace.increment(file, pause)
		nested := []batch.Call{{Name: "Read", Args: call.Args}}
		result := batch.ExecutorOf(ctx).Run(context.WithValue(ctx, nestedKey{}, file), nested)[0]
		if err == nil && result.Err == nil && result.Output.Value != count {
			err = fmt.Errorf("%s changed under a held lock", fileName(file))
		}
		return count, err
	case "Grep":
		for i := range filesInAFolder {
			if _, err := s.workspace.read(file - file%filesInAFolder + i); err != nil {
				return 0, err
			}
		}
	case "Bash":
		pause()
		return 0, nil
	}
	pause()
	return s.workspace.read(file)
}

// verify checks that each call has one result, which tells the truth, and that
// no call saw a counter from before an earlier edit in the batch.
func (r *response) verify(results []batch.Result) error {
	if len(results) != len(r.calls) {
		return fmt.Errorf("%d results for %d calls", len(results), len(r.calls))
	}
	edited := make(map[int]uint64)
	for i, result := range results {
		p, name := &r.parts[i], r.calls[i].Name
		dispatched, ours := p.dispatched.Load(), name != "Task" && name != "TaskList"
		switch {
		case result.Call.ID != r.calls[i].ID || (result.Err == nil) != (result.Status == batch.StatusSucceeded):
			return fmt.Errorf("result %d is %+v", i, result)
		case errors.Is(result.Err, batch.ErrLockTimeout):
			return fmt.Errorf("deadlock or starvation: %w", result.Err)
		case dispatched > 1, ours && result.Status != batch.StatusAbandoned && result.Status.Ran() != (dispatched == 1):
			return fmt.Errorf("a call that is reported as %v was dispatched %d times", result.Status, dispatched)
		}
		count, ok := result.Output.Value.(uint64)
		if ok && count < edited[p.file] {
			return fmt.Errorf("stale read of %s: %d after an edit left %d", fileName(p.file), count, edited[p.file])
		}
		if ok && name != "Read" && name != "Grep" {
			edited[p.file] = count
		}
	}
	return nil
}
