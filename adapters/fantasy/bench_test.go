package fantasybatch_test

import (
	"context"
	"fmt"
	"testing"

	"charm.land/fantasy"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/internal/adaptertest/relaytest"
)

// turn returns a run of an agent. Without the adapter its tools are not parallel, which is safe.
func turn(b *testing.B, m mode, run toolFunc, calls []batch.Call, adapted bool) func() {
	agent := fantasy.NewAgent(&script{calls: calls}, fantasy.WithTools(toolsOf(false, run)...))
	if adapted {
		agent = newAgent(b, calls, run, nil)
	}
	return func() {
		_, err := m(b.Context(), agent, nil)
		require.NoError(b, err)
	}
}

func BenchmarkCost(b *testing.B) {
	nothing := func(context.Context, fantasy.ToolCall) (fantasy.ToolResponse, error) {
		return fantasy.NewTextResponse("ok"), nil
	}
	for _, name := range []string{"Stream", "Generate"} {
		b.Run(name, func(b *testing.B) {
			relaytest.BenchmarkSizes(b, func(b *testing.B, calls []batch.Call, adapted bool) func() {
				return turn(b, modes[name], nothing, calls, adapted)
			})
		})
	}
}

func BenchmarkSixCalls(b *testing.B) {
	for _, name := range []string{"Stream", "Generate"} {
		for _, adapted := range []bool{false, true} {
			b.Run(fmt.Sprint(name, "/adapter=", adapted), func(b *testing.B) {
				run := turn(b, modes[name], on(newFiles()), relaytest.SixCalls(), adapted)
				for b.Loop() {
					run()
				}
			})
		}
	}
}
