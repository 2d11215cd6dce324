package main

import (
	"context"
	"math"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/internal/bench/workload"
)

// rules returns the rows. The rules of others run on our executor too, as
// declarations that give their order, and with no limit on calls at once.
func rules() []workload.Scheduler {
	const whole, streamed, paths = workload.Whole, workload.Streamed, batch.Paths
	row, shell := workload.Executor, workload.WithShell()
	unordered := batch.Options{Tools: map[string]batch.Tool{workload.AnyTool: batch.Always(batch.KindRead)}, Limit: math.MaxInt32}
	allow := func(context.Context, *batch.Call) error { return nil }
	return []workload.Scheduler{
		row("one by one", whole, batch.Options{Policy: batch.Serial}),
		row("ours: defaults (Segments), whole response", whole, batch.Options{}),
		row("Kimi Code's conflict graph", whole, batch.Options{Policy: paths, Tools: conflictGraph(), Limit: math.MaxInt32}),
		row("everything at once (unsafe)", whole, unordered),
		row("ours: Paths, shell, streamed", streamed, batch.Options{Policy: paths, Tools: shell}),
		row("ours: Paths, shell, streamed, EagerEffects", streamed, batch.Options{Policy: paths, Tools: shell, EagerEffects: true}),
		row("floor: every call starts on arrival (unsafe)", streamed, unordered),

		row("ours: defaults (Segments), streamed", streamed, batch.Options{}),
		row("ours: Segments, shell, streamed", streamed, batch.Options{Tools: shell}),
		row("ours: Paths, streamed", streamed, batch.Options{Policy: paths}),
		row("ours: Paths, shell, whole response", whole, batch.Options{Policy: paths, Tools: shell}),
		row("ours: Paths, shell, streamed, Before", streamed, batch.Options{Policy: paths, Tools: shell, Before: allow}),
		row("ours: Paths, shell, streamed, EagerEffects, Before", streamed,
			batch.Options{Policy: paths, Tools: shell, EagerEffects: true, Before: allow}),
	}
}

// conflictGraph declares Kimi Code's rule: a search reads only its folder, Task
// touches nothing, and every unknown tool, Bash included, writes everything.
func conflictGraph() map[string]batch.Tool {
	tools := batch.DefaultTools()
	search := batch.Searches("path")
	folder := func(call batch.Call) (batch.Access, error) {
		access, err := search(call)
		access.Search = false
		return access, err
	}
	return map[string]batch.Tool{
		"Read": tools["Read"], "Write": tools["Write"], "Edit": tools["Edit"],
		"Glob": folder, "Grep": folder,
		"Task": batch.Always(batch.KindRead),
		workload.AnyTool: func(batch.Call) (batch.Access, error) {
			return batch.Access{Kind: batch.KindWrite, Writes: []string{"/"}}, nil
		},
	}
}
