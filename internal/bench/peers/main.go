// Peers runs eino's ToolsNode and fantasy's agent beside the executor on the
// real clock: on a sample of a workload, a six-call batch, and two edits of one file.
//
//	go -C internal/bench run ./peers [-workload FILE]
//
// With -adapters it plays the whole workload through both frameworks with their
// adapters instead, on a virtual clock.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/toolbatch/toolbatch/internal/bench/workload"
)

const (
	editRuns = 200
	editGap  = time.Millisecond
	// Replays mostly sleep, so they overlap. Starting them apart keeps them from queuing for a core.
	stagger = time.Millisecond
)

type config struct {
	file    string
	size    int
	seed    uint64
	longest time.Duration
}

func main() {
	var c config
	flag.StringVar(&c.file, "workload", "", "sample this JSON Lines `file` in place of the synthetic workload")
	flag.IntVar(&c.size, "sample", 500, "the `number` of responses to replay")
	flag.Uint64Var(&c.seed, "seed", 1, "the seed of the sample")
	flag.DurationVar(&c.longest, "longest", 15*time.Second, "leave out responses that take longer than this, streamed and run one by one")
	adapters := flag.Bool("adapters", false, "replay every response through the adapters, on a virtual clock")
	flag.Parse()
	if flag.NArg() > 0 || c.size < 1 {
		fmt.Fprintln(os.Stderr, "peers: name the file with -workload, and give -sample 1 or more")
		os.Exit(2)
	}
	if *adapters {
		workload.Main("peers", func(t *testing.T) error { return writeAdapters(t, os.Stdout, c.file) })
	}
	if err := writeSample(context.Background(), os.Stdout, c); err != nil {
		fail(err)
	}
	if err := writeBatches(context.Background(), os.Stdout); err != nil {
		fail(err)
	}
}

func fail(err error) {
	fmt.Fprintln(os.Stderr, "peers:", err)
	os.Exit(1)
}

func writeSample(ctx context.Context, w io.Writer, c config) error {
	responses, err := workload.Load(c.file)
	if err != nil {
		return err
	}
	total := len(responses)
	responses = slices.DeleteFunc(responses, func(r workload.Response) bool { return serialTime(r) > c.longest })
	if len(responses) == 0 {
		return fmt.Errorf("no response ends within %v; raise -longest", c.longest)
	}
	rand.New(rand.NewPCG(c.seed, 0)).Shuffle(len(responses), func(i, j int) { responses[i], responses[j] = responses[j], responses[i] })
	sample := responses[:min(c.size, len(responses))]
	fmt.Fprintf(w, "%d of the %d responses that end within %v, out of %d; seed %d; tool wait in ms\n\n",
		len(sample), len(responses), c.longest, total, c.seed)

	all := schedulers()
	waits := make([][]time.Duration, len(all))
	for i := range waits {
		waits[i] = make([]time.Duration, len(sample))
	}
	var group errgroup.Group
	for j, r := range sample {
		for i, s := range all {
			time.Sleep(stagger)
			group.Go(func() (err error) {
				waits[i][j], err = s.Wait(ctx, r)
				return err
			})
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	workload.WriteTable(w, all, waits)
	return nil
}

func serialTime(r workload.Response) time.Duration {
	total := r.Calls[len(r.Calls)-1].Ready - r.Calls[0].Ready
	for _, call := range r.Calls {
		total += call.Run
	}
	return total
}

func writeBatches(ctx context.Context, w io.Writer) error {
	dir, err := os.MkdirTemp("", "peers")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	fmt.Fprintf(w, "\nSix calls of 20 ms; runs of [Edit a, Edit a, Read a] that went wrong, out of %d\n\n", editRuns)
	fmt.Fprintf(w, "| rule | six calls, ms | lost edit | stale read | lost edit, %v edits | stale read, %[1]v edits |\n|---|--:|--:|--:|--:|--:|\n", editGap)
	for _, s := range schedulers() {
		six, err := sixCalls(ctx, s)
		if err != nil {
			return err
		}
		row := fmt.Sprintf("| %s | %.1f |", s.Name, six)
		for _, gap := range []time.Duration{0, editGap} {
			lost, stale, err := lostEdits(ctx, s, filepath.Join(dir, "a"), editRuns, gap)
			if err != nil {
				return err
			}
			row += fmt.Sprintf(" %d | %d |", lost, stale)
		}
		fmt.Fprintln(w, row)
	}
	return nil
}
