package otelbatch_test

import (
	"context"
	"fmt"
	"log"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	otelbatch "github.com/toolbatch/toolbatch/adapters/otel"
	"github.com/toolbatch/toolbatch/batch"
)

func Example() {
	recorder := tracetest.NewSpanRecorder()
	provider := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(recorder))
	dispatch := func(ctx context.Context, call batch.Call) (batch.Output, error) {
		_, span := provider.Tracer("app").Start(ctx, "query")
		defer span.End()
		return batch.Output{Text: "3 rows"}, nil
	}

	exec, err := batch.New(dispatch, otelbatch.Instrument(nil, &otelbatch.Options{TracerProvider: provider}))
	if err != nil {
		log.Fatal(err)
	}
	exec.Run(context.Background(), []batch.Call{{ID: "1", Name: "sql"}})

	spans := recorder.Ended()
	for _, child := range spans {
		for _, parent := range spans {
			if child.Parent().Equal(parent.SpanContext()) {
				fmt.Printf("%q is under %q\n", child.Name(), parent.Name())
			}
		}
	}
	// Output:
	// "query" is under "execute_tool sql"
	// "execute_tool sql" is under "tool_batch"
}
