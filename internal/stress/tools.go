package main

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strconv"
	"time"

	"github.com/toolbatch/toolbatch/batch"
)

// briefLock is how long a search waits for its lock, and how long it holds it.
const briefLock = time.Second

// declarations leaves Bash unknown. Count reads a resource, and Tally edits it.
func declarations() map[string]batch.Tool {
	tools := batch.DefaultTools()
	tools["EditThenRead"] = batch.Writes("path")
	tools["Count"], tools["Tally"] = onResource(batch.KindRead), onResource(batch.KindWrite)
	for _, name := range []string{"Read", "Edit", "Count", "Tally"} {
		tools[name] = timedIfSlow(tools[name])
	}
	return tools
}

func onResource(kind batch.Kind) batch.Tool {
	return func(call batch.Call) (batch.Access, error) {
		name, _, err := batch.StringArg(call.Args, "resource")
		if err != nil {
			return batch.Access{}, err
		}
		return batch.Apart(kind, name)(call)
	}
}

func timedIfSlow(tool batch.Tool) batch.Tool {
	return func(call batch.Call) (batch.Access, error) {
		access, err := tool(call)
		if _, isSlow, _ := batch.StringArg(call.Args, "slow"); isSlow {
			access.Timeout = timeout
		}
		return access, err
	}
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

type nestedKey struct{}

// dispatch returns the counter that the call saw or left as its Value.
func (s *run) dispatch(ctx context.Context, call batch.Call) (batch.Output, error) {
	r, p := partOf(ctx, call)
	if p == nil {
		count, err := s.workspace.read(ctx.Value(nestedKey{}).(int))
		s.fail(err)
		return batch.Output{Value: count}, nil
	}
	p.dispatched.Add(1)
	output, err := s.act(ctx, call, r, p)
	switch p.fault {
	case fails:
		return batch.Output{}, errPlanned
	case panics:
		panic(errPlanned)
	case exits:
		runtime.Goexit()
	case slow, stuck:
		return output, errors.Join(err, ctx.Err())
	}
	return output, err
}

// act does a call's work. Its error is that of a prompt; any other fails the run.
func (s *run) act(ctx context.Context, call batch.Call, r *response, p *part) (batch.Output, error) {
	pause := func() { r.pause(ctx, p.fault) }
	switch call.Name {
	case "Bash":
		pause()
		return batch.Output{}, nil
	case "Grep":
		pause()
		s.fail(s.search(r, p.file))
		// It is ordered against the batch's edits, whatever became of its lock.
		if count, err := s.workspace.read(p.file); err == nil {
			return batch.Output{Value: count}, nil
		}
		return batch.Output{}, nil
	}
	store := s.workspace
	if p.apart {
		store = s.resources
	}
	read := func() uint64 {
		count, err := store.read(p.file)
		s.fail(err)
		return count
	}
	count := read()
	if err := s.ask(ctx, r, p); err != nil {
		return batch.Output{}, err
	}
	switch call.Name {
	case "Read", "Count":
		pause()
		return batch.Output{Value: read()}, nil
	case "Tally":
		count = read() // Ask vouches for a write's files, and not for its resources
	}
	count, err := store.increment(p.file, count, pause)
	s.fail(err)
	if call.Name == "EditThenRead" {
		nested := []batch.Call{{Name: "Read", Args: call.Args}}
		result := batch.ExecutorOf(ctx).Run(context.WithValue(ctx, nestedKey{}, p.file), nested)[0]
		if result.Err == nil && result.Output.Value != count {
			s.fail(fmt.Errorf("%s changed under a held lock", fileName(p.file)))
		}
	}
	return batch.Output{Value: count}, nil
}

// pause lets others run in the middle of a call, and acts out the faults that take time.
func (r *response) pause(ctx context.Context, f fault) {
	switch f {
	case cancels, deaf:
		r.cancel()
	case slow, stuck:
		<-ctx.Done()
	}
	if f == deaf || f == stuck {
		time.Sleep(3 * grace)
	}
	runtime.Gosched()
}

// search reads the folder of a file. On a busy machine its brief lock can run out, and
// it may then meet half an edit. That cannot be so in the first second of its response.
func (s *run) search(r *response, file int) error {
	for i := range filesInAFolder {
		_, err := s.workspace.read(file - file%filesInAFolder + i)
		if errors.Is(err, errTorn) && time.Since(r.began) >= briefLock {
			s.lateSearches.Add(1)
			return nil
		}
		if err != nil {
			return err
		}
	}
	return nil
}
