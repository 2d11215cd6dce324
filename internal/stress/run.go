package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/pathlock"
	"github.com/toolbatch/toolbatch/tools/task"
)

type config struct {
	agents int
	calls  int64
	rounds int64
	seed   uint64
	faults bool
	locker pathlock.Locker // nil is the process's PathMutex
}

// A run is one stress test and its tallies.
type run struct {
	config
	workspace, resources *workspace
	failure              atomic.Pointer[error] // the first

	calls, delegates, prompts, timeouts atomic.Int64
	overtaken                           atomic.Int64 // edits whose file changed during their prompt
	lateSearches                        atomic.Int64 // those that met half an edit after their brief lock
	statuses                            [batch.StatusPaused + 1]atomic.Int64
	heap                                []float64 // live MiB after each round
	elapsed                             time.Duration
}

func (s *run) fail(err error) {
	if err != nil {
		s.failure.CompareAndSwap(nil, &err)
	}
}

func stress(cfg config) (*run, error) {
	root, err := os.MkdirTemp("", "toolbatch-stress")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(root)
	s := &run{config: cfg}
	s.workspace, err = newWorkspace(filepath.Join(root, "files"))
	if err != nil {
		return nil, err
	}
	s.resources, err = newWorkspace(filepath.Join(root, "resources"))
	if err != nil {
		return nil, err
	}
	agents := make([]agent, cfg.agents)
	for i := range agents {
		if agents[i], err = s.newAgent(i); err != nil {
			return nil, err
		}
	}
	// Between rounds nothing is in flight, so what is still live has been kept.
	goroutines := runtime.NumGoroutine()
	for round := range cfg.rounds {
		s.round(agents, cfg.calls*(round+1)/cfg.rounds)
		s.fail(awaitGoroutines(goroutines))
		s.fail(s.workspace.verify())
		s.fail(s.resources.verify())
		if err := s.failure.Load(); err != nil {
			return nil, *err
		}
		s.heap = append(s.heap, liveHeap())
	}
	return s, checkFlat(s.heap)
}

// round lets the agents work until so many calls have been made in all.
func (s *run) round(agents []agent, calls int64) {
	began := time.Now()
	var working sync.WaitGroup
	for _, a := range agents {
		working.Go(func() {
			defer a.team.Stop()
			ctx := context.WithValue(context.Background(), dialogKey{}, new(dialog))
			for s.calls.Load() < calls && s.failure.Load() == nil {
				s.respond(ctx, a.team.Executor(), a.random, true)
				if s.faults && a.random.IntN(50) == 0 {
					a.team.Stop()
				}
			}
		})
	}
	s.fail(awaitProgress(&working, &s.calls))
	s.elapsed += time.Since(began)
}

type agent struct {
	team   *task.Team
	random *rand.Rand
}

func (s *run) newAgent(number int) (agent, error) {
	opts := batch.Options{
		Root: s.workspace.root, Tools: declarations(), Grace: grace, Locker: s.locker,
		Policy:       []batch.Policy{batch.Paths, batch.Segments, batch.Serial}[number%3],
		Limit:        []int{16, 4, 1, 16, 2}[number%5],
		EagerEffects: number%4 == 3,
	}
	if number%2 == 0 {
		opts.Before = before
	}
	if number%7 == 6 {
		opts.OnEvent = func(batch.Event) {}
	}
	team, err := task.New(s.dispatch, &opts, task.Options{
		Kinds: []task.Kind{{Name: "worker", Tools: []string{"Read", "Grep", "Edit", "EditThenRead", "Bash", "Count", "Tally"}}},
		Run:   s.delegate,
		// Records pile up until this limit, which would pass for a leak if it came late.
		MaxSettled: 1,
	})
	return agent{team, rand.New(rand.NewPCG(s.seed, uint64(number)))}, err
}

func (s *run) delegate(ctx context.Context, d *task.Agent) (string, error) {
	s.delegates.Add(1)
	seed, err := strconv.ParseUint(d.Prompt, 10, 64)
	s.fail(err)
	random := rand.New(rand.NewPCG(seed, 0))
	for range 1 + random.IntN(3) {
		s.respond(ctx, d.Executor, random, false)
	}
	if s.faults && random.IntN(20) == 0 {
		panic(errPlanned)
	}
	return "done", nil
}

// respond streams one random response into exec, and checks its results.
func (s *run) respond(ctx context.Context, exec *batch.Executor, random *rand.Rand, mayDelegate bool) {
	r := newResponse(random, s.faults, mayDelegate)
	ctx, r.cancel = context.WithCancel(context.WithValue(ctx, responseKey{}, r))
	defer r.cancel()
	var streamErr error
	switch roll := random.IntN(50); {
	case s.faults && roll == 0:
		streamErr = io.ErrUnexpectedEOF
	case s.faults && roll == 1:
		defer time.AfterFunc(time.Duration(random.Int64N(int64(grace))), r.cancel).Stop()
	}
	b := exec.Begin(ctx)
	for _, call := range r.calls {
		b.Add(call)
	}
	results := b.Finish(streamErr)
	s.fail(r.verify(results))
	for _, result := range results {
		s.statuses[result.Status].Add(1)
		if errors.Is(result.Err, batch.ErrTimeout) {
			s.timeouts.Add(1)
		}
	}
	s.calls.Add(int64(len(results)))
}

func (s *run) statusCounts() string {
	var counts []string
	for status := batch.StatusSucceeded; status <= batch.StatusPaused; status++ {
		counts = append(counts, fmt.Sprint(s.statuses[status].Load(), " ", status))
	}
	return strings.Join(counts, ", ")
}
