package einobatch_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/flow/agent"
	"github.com/cloudwego/eino/flow/agent/react"
	"github.com/stretchr/testify/require"

	einobatch "github.com/toolbatch/toolbatch/adapters/eino"
	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/internal/adaptertest/relaytest"
)

// turn returns a run of a ReAct agent.
func turn(b *testing.B, config compose.ToolsNodeConfig, calls []batch.Call, adapted bool) func() {
	var opts []agent.AgentOption
	if adapted {
		config = schedule(b, config, nil)
		opts = append(opts, agent.WithComposeOptions(compose.WithCallbacks(einobatch.Handler())))
	}
	a, err := react.NewAgent(b.Context(), &react.AgentConfig{ToolCallingModel: script(calls), ToolsConfig: config})
	require.NoError(b, err)
	return func() {
		_, err := a.Generate(b.Context(), prompt, opts...)
		require.NoError(b, err)
	}
}

func BenchmarkCost(b *testing.B) {
	config := toolsOf("invokable", func(context.Context, string, string) (string, error) { return "ok", nil })
	relaytest.BenchmarkSizes(b, func(b *testing.B, calls []batch.Call, adapted bool) func() {
		return turn(b, config, calls, adapted)
	})
}

// BenchmarkSixCalls compares the adapter with eino's safe mode, which is sequential.
func BenchmarkSixCalls(b *testing.B) {
	for _, adapted := range []bool{false, true} {
		b.Run(fmt.Sprint("adapter=", adapted), func(b *testing.B) {
			config := toolsOf("invokable", newFiles().Run)
			config.ExecuteSequentially = !adapted
			run := turn(b, config, relaytest.SixCalls(), adapted)
			for b.Loop() {
				run()
			}
		})
	}
}
