// Replay plays recorded responses through the executor on a virtual clock, with
// tools that only sleep, and prints the tool wait under each scheduling rule.
//
//	go -C internal/bench run ./replay [-workload FILE] [-each]
package main

import (
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/toolbatch/toolbatch/internal/bench/workload"
)

func main() {
	file := flag.String("workload", "", "replay this JSON Lines `file` in place of the synthetic workload")
	each := flag.Bool("each", false, "print each response's waits, tab-separated, in place of the table")
	flag.Parse()
	if flag.NArg() > 0 {
		fmt.Fprintf(os.Stderr, "replay: unexpected argument %q; name the file with -workload\n", flag.Arg(0))
		os.Exit(2)
	}
	workload.Main("replay", func(t *testing.T) error { return run(t, os.Stdout, *file, *each) })
}

func run(t *testing.T, w io.Writer, file string, each bool) error {
	responses, err := workload.Load(file)
	if err != nil {
		return err
	}
	schedulers := rules()
	waits := make([][]time.Duration, len(schedulers))
	for i, s := range schedulers {
		if waits[i], err = s.Replay(t, responses); err != nil {
			return err
		}
	}
	if each {
		writeEach(w, schedulers, responses, waits)
		return nil
	}
	if file == "" {
		fmt.Fprintln(w, "Synthetic workload: made up to exercise the rules, and no guide to real gains.")
	}
	fmt.Fprintf(w, "%d responses; tool wait in ms\n\n", len(responses))
	workload.WriteTable(w, schedulers, waits)
	writeUnknown(w, responses)
	return nil
}

// writeUnknown names the commonest undeclared tools, so that a misspelled "read" is noticed.
func writeUnknown(w io.Writer, responses []workload.Response) {
	known, counts, total := workload.WithShell(), map[string]int{}, 0
	for _, r := range responses {
		for _, call := range r.Calls {
			if known[call.Name] == nil {
				counts[call.Name]++
				total++
			}
		}
	}
	names := slices.Sorted(maps.Keys(counts))
	slices.SortStableFunc(names, func(a, b string) int { return counts[b] - counts[a] })
	if total > 0 {
		fmt.Fprintf(w, "\nCalls of unknown tools, which are barriers: %d, mostly %q\n", total, names[:min(len(names), 5)])
	}
}

func writeEach(w io.Writer, schedulers []workload.Scheduler, responses []workload.Response, waits [][]time.Duration) {
	line := []byte("line")
	for _, s := range schedulers {
		line = fmt.Appendf(line, "\t%s", s.Name)
	}
	fmt.Fprintf(w, "%s\n", line)
	for i, r := range responses {
		line = fmt.Append(line[:0], r.Line)
		for _, row := range waits {
			line = fmt.Appendf(line, "\t%.3f", workload.Milliseconds(row[i]))
		}
		fmt.Fprintf(w, "%s\n", line)
	}
}
