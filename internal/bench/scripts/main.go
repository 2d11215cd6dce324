// Scripts replays recorded responses as sequential scripts, on a virtual clock with
// tools that only sleep, and prints their tool wait beside that of Run.
//
//	go -C internal/bench run ./scripts [-workload FILE]
//
// The engine's own cost is not on that clock. BenchmarkCost in tools/script has it.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/internal/bench/workload"
	"github.com/toolbatch/toolbatch/tools/script"
)

func main() {
	file := flag.String("workload", "", "replay this JSON Lines `file` in place of the synthetic workload")
	flag.Parse()
	workload.Main("scripts", func(t *testing.T) error { return run(t, os.Stdout, *file) })
}

func schedulers() []workload.Scheduler {
	paths := batch.Options{Policy: batch.Paths, Tools: workload.WithShell()}
	return []workload.Scheduler{
		asScript("script, each call run to its end", batch.Options{}, "(await %s).ok;"),
		workload.Executor("Run, defaults", workload.Whole, batch.Options{}),
		asScript("script, defaults", batch.Options{}, "await %s;"),
		workload.Executor("Run, Paths, shell", workload.Whole, paths),
		asScript("script, Paths, shell", paths, "await %s;"),
	}
}

func run(t *testing.T, w io.Writer, file string) error {
	responses, err := workload.Load(file)
	if err != nil {
		return err
	}
	rows := schedulers()
	waits := make([][]time.Duration, len(rows))
	for i, row := range rows {
		waits[i], err = row.Replay(t, responses)
		if err != nil {
			return err
		}
	}
	fmt.Fprintf(w, "%d responses; tool wait in ms\n\n", len(responses))
	workload.WriteTable(w, rows, waits)
	for i := 2; i < len(rows); i += 2 {
		ratio := workload.Summarize(waits[i]).GeometricMean / workload.Summarize(waits[i-1]).GeometricMean
		fmt.Fprintf(w, "\n%s: %.3f times the wait of Run\n", rows[i].Name, ratio)
	}
	return nil
}

// asScript writes a response as one script, with a statement of the given format for each call.
func asScript(name string, opts batch.Options, statement string) workload.Scheduler {
	inner := workload.Executor(name, workload.Whole, opts)
	return workload.Scheduler{Name: name, Run: func(ctx context.Context, names []string, stream iter.Seq[batch.Call], dispatch batch.Dispatcher) error {
		var offered []batch.Definition
		for _, name := range names {
			offered = append(offered, batch.Definition{Name: name})
		}
		tool, err := script.New(offered, nil)
		if err != nil {
			return err
		}
		var code strings.Builder
		for call := range stream {
			fmt.Fprintf(&code, statement+"\n", fmt.Sprintf("tools[%q](%s)", call.Name, call.Args))
		}
		args, err := json.Marshal(map[string]string{"code": code.String()})
		if err != nil {
			return err
		}
		response := slices.Values([]batch.Call{{Name: "Script", Args: args}})
		return inner.Run(ctx, names, response, func(ctx context.Context, call batch.Call) (batch.Output, error) {
			if call.Name == "Script" {
				return tool.Dispatch(ctx, call)
			}
			// A script numbers its calls from 1, and a workload from 0.
			number, err := strconv.Atoi(strings.TrimPrefix(call.ID, "."))
			if err != nil {
				return batch.Output{}, err
			}
			call.ID = strconv.Itoa(number - 1)
			return dispatch(ctx, call)
		})
	}}
}
