package toolset_test

import (
	"context"
	"fmt"
	"log"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/tools"
	"github.com/toolbatch/toolbatch/tools/toolset"
)

// weather is a host's own source, with one tool.
type weather struct{}

func (weather) Definitions() []batch.Definition {
	return []batch.Definition{{Name: "Weather", Description: "Tells today's weather.", Schema: []byte(`{"type":"object"}`)}}
}

func (weather) Options() *batch.Options {
	return &batch.Options{Tools: map[string]batch.Tool{"Weather": batch.Apart(batch.KindRead)}}
}

func (weather) Dispatch(context.Context, batch.Call) (batch.Output, error) {
	return batch.Output{Text: "rain"}, nil
}

func ExampleJoin() {
	files, err := tools.Open(".", nil)
	if err != nil {
		log.Fatal(err)
	}
	defer files.Close()
	all, err := toolset.Join(files, weather{})
	if err != nil {
		log.Fatal(err)
	}
	exec, err := batch.New(all.Dispatch, all.Options())
	if err != nil {
		log.Fatal(err)
	}
	for _, result := range exec.Run(context.Background(), []batch.Call{
		{Name: "Weather"},
		{Name: "Glob", Args: []byte(`{"pattern":"toolset.go"}`)},
	}) {
		fmt.Println(result.Text())
	}
	// Output:
	// rain
	// toolset.go
}
