package script_test

import (
	"context"
	"fmt"
	"log"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/tools/script"
)

func Example() {
	offered := []batch.Definition{{
		Name: "Weather", Description: "Gives a city's weather.",
		Schema: []byte(`{"type":"object","properties":{"city":{"type":"string"}},"required":["city"]}`),
	}}
	scripts, err := script.New(offered, nil) // send scripts.Definition() to the model with the others
	if err != nil {
		log.Fatal(err)
	}
	dispatch := func(ctx context.Context, call batch.Call) (batch.Output, error) {
		if call.Name == "Script" {
			return scripts.Dispatch(ctx, call)
		}
		city, _, err := batch.StringArg(call.Args, "city")
		return batch.Output{Text: "rain in " + city}, err
	}
	exec, err := batch.New(dispatch, &batch.Options{Tools: map[string]batch.Tool{"Weather": batch.Apart(batch.KindRead)}})
	if err != nil {
		log.Fatal(err)
	}

	// The two calls overlap, since the script looks at neither until both are made.
	results := exec.Run(context.Background(), []batch.Call{{Name: "Script", Args: []byte(`{"code":
		"const a = await tools.Weather({city: 'Oslo'}), b = await tools.Weather({city: 'Lima'}); return a.text + ', ' + b.text"}`)}})
	fmt.Println(results[0].Text())
	// Output: rain in Oslo, rain in Lima
}
