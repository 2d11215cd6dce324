package main

import (
	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/internal/bench/workload"
)

func schedulers() []workload.Scheduler {
	shell := workload.WithShell()
	return []workload.Scheduler{
		fantasyAgent("fantasy, defaults"),
		fantasyAgent("fantasy, reads and Task parallel", "Read", "Glob", "Grep", "Task"),
		einoNode("eino, defaults", false),
		einoNode("eino, ExecuteSequentially", true),
		workload.Executor("ours: defaults (Segments), whole response", workload.Whole, batch.Options{}),
		workload.Executor("ours: Paths, shell, streamed", workload.Streamed, batch.Options{Policy: batch.Paths, Tools: shell}),
		workload.Executor("ours: Paths, shell, streamed, EagerEffects", workload.Streamed,
			batch.Options{Policy: batch.Paths, Tools: shell, EagerEffects: true}),
	}
}
