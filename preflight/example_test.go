package preflight_test

import (
	"context"
	"fmt"
	"log"
	"testing/fstest"

	"github.com/toolbatch/toolbatch/preflight"
)

func ExampleTranscript() {
	loader, err := preflight.NewLoader("/workspace", &preflight.LoaderOptions{FS: fstest.MapFS{
		"AGENTS.md":     {Data: []byte("Keep commits small.")},
		"api/AGENTS.md": {Data: []byte("Never break a route.")},
	}})
	if err != nil {
		log.Fatal(err)
	}
	var prompt preflight.Transcript
	for _, name := range []string{"/workspace/api/users.go", "/workspace/api/teams.go", "/workspace/go.mod"} {
		rules, err := loader.Load(context.Background(), preflight.Path{Name: name})
		if err != nil {
			log.Print(err) // rules is still fit for use
		}
		prompt.Update(rules)
	}
	for _, entry := range prompt.Take() {
		fmt.Println(entry)
	}
	// Output:
	// [Section rules:"."]
	// Instructions from "AGENTS.md", for the whole project. Those of a subfolder take precedence.
	//
	// Keep commits small.
	// [Section rules:"api"]
	// Instructions from "api/AGENTS.md", for files under "api/" only. Deeper folders take precedence.
	//
	// Never break a route.
}

func ExampleKey() {
	fmt.Println(preflight.Key("/src/Caf\u00e9.go") == preflight.Key("/SRC/cafe\u0301.go"))
	// Output: true
}
