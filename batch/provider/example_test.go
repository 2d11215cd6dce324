package provider_test

import (
	"context"
	"fmt"
	"log"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/provider"
)

// An event belongs to a made-up API, which streams one call at a time.
type event struct{ Type, ID, Text string }

type assembler struct {
	response *provider.Response
	call     *provider.Call
	done     bool
}

func (a *assembler) Accept(e *event) error {
	switch {
	case e.Type == "call":
		a.call = a.response.Open(e.ID, e.Text)
	case e.Type == "done":
		a.done = true
	case a.call == nil:
		return fmt.Errorf("event %q is outside a call", e.Type)
	case e.Type == "arguments":
		a.call.Write(e.Text)
	case e.Type == "end":
		a.call.End()
	}
	return nil
}

func (a *assembler) Verdict() error {
	if !a.done {
		return provider.ErrNoEnd
	}
	return nil
}

func Example() {
	exec, err := batch.New(func(_ context.Context, call batch.Call) (batch.Output, error) {
		return batch.Output{Text: "ran with " + string(call.Args)}, nil
	}, nil)
	if err != nil {
		log.Fatal(err)
	}
	stream := func(yield func(event, error) bool) {
		for _, e := range []event{
			{Type: "call", ID: "1", Text: "Read"},
			{Type: "arguments", Text: `{"path":`},
			{Type: "arguments", Text: `"go.mod"}`},
			{Type: "end"}, // the Read starts here
			{Type: "done"},
		} {
			if !yield(e, nil) {
				return
			}
		}
	}

	response := provider.NewResponse(exec.Begin(context.Background()), provider.Dialect{})
	results, err := provider.Consume(response, &assembler{response: response}, stream, nil)
	if err != nil {
		log.Fatal(err)
	}
	for _, result := range results {
		fmt.Println(result.Call.ID, result.Text())
	}
	// Output: 1 ran with {"path":"go.mod"}
}
