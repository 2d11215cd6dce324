// Package agentctx tells which agent a context belongs to, so that a delegate's
// direct tool calls count as its own and not as its parent's.
package agentctx

import (
	"context"

	"github.com/toolbatch/toolbatch/batch"
)

type key struct{}

// With marks ctx as belonging to the agent whose executor this is.
func With(ctx context.Context, agent *batch.Executor) context.Context {
	return context.WithValue(ctx, key{}, agent)
}

// Of returns the executor of the agent that ctx belongs to, or nil.
func Of(ctx context.Context) *batch.Executor {
	if agent := batch.ExecutorOf(ctx); agent != nil {
		return agent
	}
	agent, _ := ctx.Value(key{}).(*batch.Executor)
	return agent
}
