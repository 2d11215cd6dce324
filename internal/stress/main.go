// Stress runs many agents with delegates on one workspace and one set of resources, with
// random prompts, failures, panics, cancellations, timeouts and tools that ignore their
// context, and checks that nothing is lost, torn, stuck or leaked. It then measures
// throughput with 1 to 1,000 agents, and tries each stated limit under a memory cap.
//
//	go run ./internal/stress
//	go run -race ./internal/stress -calls 50000 -only faults
package main

import (
	"flag"
	"fmt"
	"io"
	"log"
	"os"
)

func main() {
	log.SetFlags(0)
	cfg := config{faults: true, rounds: 10}
	flag.IntVar(&cfg.agents, "agents", 1000, "agents on the workspace")
	flag.Int64Var(&cfg.calls, "calls", 1_000_000, "calls in all")
	flag.Uint64Var(&cfg.seed, "seed", 1, "seed of the calls and faults")
	only := flag.String("only", "", "run one part: faults, throughput or limits")
	flag.Parse()
	if cfg.agents < 1 || cfg.calls < 1 {
		log.Fatal("-agents and -calls must be at least 1")
	}
	ran := false
	for _, part := range []struct {
		name string
		run  func(io.Writer, config) error
	}{{"faults", reportFaults}, {"throughput", reportThroughput}, {"limits", reportLimits}} {
		if *only != "" && *only != part.name {
			continue
		}
		ran = true
		if err := part.run(os.Stdout, cfg); err != nil {
			log.Fatalf("%s: %v", part.name, err)
		}
	}
	if !ran {
		log.Fatalf("-only %q: use faults, throughput or limits", *only)
	}
}

func reportFaults(out io.Writer, cfg config) error {
	s, err := stress(cfg)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "%d agents and %d delegates made %d calls in %.1f s\n", cfg.agents, s.delegates.Load(), s.calls.Load(), s.elapsed.Seconds())
	fmt.Fprintf(out, "results: %s\n", s.statusCounts())
	fmt.Fprintf(out, "%d prompts, %d edits overtaken during one, %d timeouts\n", s.prompts.Load(), s.overtaken.Load(), s.timeouts.Load())
	fmt.Fprintf(out, "%d searches met half an edit, too late for their brief lock\n", s.lateSearches.Load())
	fmt.Fprintf(out, "live heap in MiB after each round: %.1f\n", s.heap)
	fmt.Fprintln(out, "one result a call; no lost edit, other torn or stale read, prompt out of turn, deadlock or leaked goroutine")
	return nil
}

// reportThroughput leaves the faults out, since their pauses would be all that it measured.
func reportThroughput(out io.Writer, cfg config) error {
	cfg.faults, cfg.rounds, cfg.calls = false, 1, max(cfg.calls/5, 1)
	for _, cfg.agents = range []int{1, 10, 100, 1000} {
		s, err := stress(cfg)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "%4d agents: %6.0f calls/s\n", cfg.agents, float64(s.calls.Load())/s.elapsed.Seconds())
	}
	return nil
}
