package timeline_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/timeline"
)

// The times differ from run to run, so this example has no fixed output.
func Example() {
	dispatch := func(context.Context, batch.Call) (batch.Output, error) {
		time.Sleep(20 * time.Millisecond)
		return batch.Output{}, nil
	}
	var rec timeline.Recorder
	exec, err := batch.New(dispatch, &batch.Options{Policy: batch.Paths, OnEvent: rec.Record})
	if err != nil {
		log.Fatal(err)
	}
	exec.Run(context.Background(), []batch.Call{
		{Name: "Edit", Args: []byte(`{"file_path":"a.go"}`)},
		{Name: "Read", Args: []byte(`{"file_path":"b.go"}`)},
		{Name: "Read", Args: []byte(`{"file_path":"a.go"}`)},
	})
	fmt.Print(rec.Timeline())
	if err := timeline.WriteSVG(os.Stdout, rec.Timeline()); err != nil {
		log.Fatal(err)
	}
}

// Label shows a shell call's command. The events here stand in for an executor's.
func ExampleRecorder() {
	rec := timeline.Recorder{Label: func(call batch.Call) string {
		command, _, _ := batch.StringArg(call.Args, "command")
		return command
	}}
	event := batch.Event{
		Time:     time.Now(),
		Position: batch.Position{Batch: 1},
		Call:     batch.Call{Name: "Bash", Args: []byte(`{"command":"git diff"}`)},
	}
	for _, event.Type = range []batch.EventType{
		batch.EventBegin, batch.EventAdded, batch.EventComplete, batch.EventRunning, batch.EventFinished, batch.EventEnd,
	} {
		rec.Record(event)
		event.Time = event.Time.Add(10 * time.Millisecond)
	}
	fmt.Print(rec.Timeline())
	// Output:
	// 0                             50ms
	// |·············===================| batch 1: 1 call    tool wait 30ms; streamed 20ms
	// |······-------------███████      |  #0 Bash git diff  ran 10ms
	// · streaming  - waiting  █ running  = tool wait
}
