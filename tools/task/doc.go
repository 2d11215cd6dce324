// Package task lets a model hand work to delegates: sub-agents that run in the
// background. It provides four tools. Task starts a delegate and returns its id
// at once, TaskWait collects reports, TaskList shows progress, and TaskStop
// stops delegates.
//
// The host supplies its dispatcher, the kinds of agent, and the function that
// runs one. [New] takes the place of [batch.New]:
//
//	team, err := task.New(dispatch, batchOptions, task.Options{
//		Kinds: []task.Kind{
//			{Name: "explore", Description: "Finds things.", Tools: []string{"Read", "Glob", "Grep"}},
//			{Name: "edit", Description: "Makes a change.", Tools: []string{"Read", "Write", "Edit"}},
//		},
//		Run: func(ctx context.Context, agent *task.Agent) (string, error) {
//			return converse(ctx, agent.Executor, agent.Prompt)
//		},
//	})
//	defer team.Close()
//	results := team.Executor().Run(ctx, calls)
//
// # What a delegate may do
//
// Each delegate gets an executor of its own, built from the parent's dispatcher
// and options. It runs only the tools of the delegate's [Kind], every call
// passes the parent's Before, and instruction files go to the delegate's own
// sink. A nested delegate never has more than the one that started it.
//
// # Order
//
// Within a batch, a read, write or barrier after a writable Task waits until
// that delegate has settled. Nothing waits for a read-only one. In later batches
// the parent runs beside its delegates, and path locks keep each read and write whole.
package task
