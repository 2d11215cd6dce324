package otelbatch_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	otelbatch "github.com/toolbatch/toolbatch/adapters/otel"
	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/internal/adaptertest/relaytest"
)

// BenchmarkCost compares an executor that samples every span with one that is not traced.
func BenchmarkCost(b *testing.B) {
	relaytest.BenchmarkSizes(b, func(b *testing.B, calls []batch.Call, adapted bool) func() {
		opts := relaytest.Options(b)
		if adapted {
			provider := sdktrace.NewTracerProvider(sdktrace.WithSyncer(tracetest.NewNoopExporter()))
			opts = otelbatch.Instrument(opts, &otelbatch.Options{TracerProvider: provider})
		}
		exec, err := batch.New(func(context.Context, batch.Call) (batch.Output, error) { return batch.Output{}, nil }, opts)
		require.NoError(b, err)
		return func() { require.NoError(b, exec.Run(b.Context(), calls)[1].Err) }
	})
}
