package tools_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/tools"
)

func Example() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	set, err := tools.Open(dir, nil)
	if err != nil {
		log.Fatal(err)
	}
	defer set.Close()
	exec, err := batch.New(set.Dispatch, set.Options())
	if err != nil {
		log.Fatal(err)
	}
	for _, result := range exec.Run(context.Background(), []batch.Call{
		{Name: "Write", Args: []byte(`{"file_path": "notes/todo.txt", "content": "buy milk\n"}`)},
		{Name: "Write", Args: []byte(`{"file_path": "notes/todo.txt"}`)},
		{Name: "Edit", Args: []byte(`{"file_path": "notes/todo.txt", "old_string": "milk", "new_string": "tea"}`)},
		{Name: "Read", Args: []byte(`{"file_path": "notes/todo.txt"}`)},
	}) {
		fmt.Println(result.Text())
	}
	// Output:
	// Created "notes/todo.txt" (9 bytes).
	// argument "content" is required, and is missing or null
	// Edited "notes/todo.txt": replaced 1 match, starting at line 1.
	//      1	buy tea
}

func ExampleAdd() {
	set, err := tools.Open(".", &tools.Options{ReadOnly: true})
	if err != nil {
		log.Fatal(err)
	}
	defer set.Close()

	type firstLineArgs struct {
		File string `json:"file" jsonschema:"The file to look at."`
	}
	err = tools.Add(set, tools.Tool[firstLineArgs]{
		Name:        "FirstLine",
		Description: "Returns the first line of a file.",
		Access: func(args firstLineArgs) (batch.Access, error) {
			return batch.Access{Kind: batch.KindRead, Reads: []string{args.File}}, nil
		},
		Run: func(_ context.Context, _ firstLineArgs, files tools.Files) (batch.Output, error) {
			data, err := files.Root.ReadFile(files.Reads[0])
			line, _, _ := strings.Cut(string(data), "\n")
			return batch.Output{Text: strings.TrimSpace(line)}, err
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, args := range []string{`{"file": "set.go"}`, `{"file": 7}`} {
		out, err := set.Dispatch(context.Background(), batch.Call{Name: "FirstLine", Args: []byte(args)})
		fmt.Printf("%q %v\n", out.Text, err)
	}
	// Output:
	// "package tools" <nil>
	// "" argument "file" must be a string, not a number
}

func ExampleSet_Definitions() {
	set, err := tools.Open(".", &tools.Options{ReadOnly: true})
	if err != nil {
		log.Fatal(err)
	}
	defer set.Close()
	for _, definition := range set.Definitions() {
		fmt.Println(definition.Name)
	}
	// Output:
	// Read
	// Glob
	// Grep
}
