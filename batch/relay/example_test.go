package relay_test

import (
	"context"
	"fmt"
	"log"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/relay"
)

// A jobFunc is a job that needs nothing but its function.
type jobFunc batch.Dispatcher

func (f jobFunc) Run(ctx context.Context, call batch.Call) (batch.Output, error) { return f(ctx, call) }

func Example() {
	exec, err := relay.NewExecutor(nil)
	if err != nil {
		log.Fatal(err)
	}
	tool := jobFunc(func(_ context.Context, call batch.Call) (batch.Output, error) {
		return batch.Output{Text: call.Name + " " + string(call.Args)}, nil
	})
	stream := []relay.Fragment{
		{Index: 0, ID: "1", Name: "Read", Args: `{"path":`},
		{Index: 0, Args: `"a"}`}, // the read starts here
		{Index: 1, ID: "2", Name: "Edit", Args: `{"path":"a"}`},
	}

	b := relay.Begin(context.Background(), exec)
	var calls relay.Assembler
	var tickets []*relay.Ticket
	for _, fragment := range stream {
		for _, call := range calls.Add(fragment) {
			tickets = append(tickets, b.Add(batch.Call{ID: call.ID, Name: call.Name, Args: []byte(call.Args)}, tool))
		}
	}
	b.Release() // the framework has accepted the response, so the edit may start
	for _, ticket := range tickets {
		fmt.Println(ticket.Result().Text())
	}
	b.Finish(nil)
	// Output:
	// Read {"path":"a"}
	// Edit {"path":"a"}
}
