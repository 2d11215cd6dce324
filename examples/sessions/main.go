// Sessions puts toolbatch into an agent whose tools ask for permission from inside. The
// agent has one dialog, two sessions on one folder, a to-do list and sub-agents that block.
// Adoption is adopt.go: the declarations, and one wrapper round the permission service.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"time"

	"github.com/toolbatch/toolbatch/batch"
)

func main() {
	if err := run(os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(out io.Writer) error {
	dir, err := os.MkdirTemp("", "toolbatch-sessions")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	folder, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	if err := folder.WriteFile("list.txt", []byte("milk"), 0o644); err != nil {
		return err
	}
	return converse(context.Background(), out, folder)
}

func converse(ctx context.Context, out io.Writer, folder *os.Root) error {
	respond := func(s *session, calls ...toolCall) {
		began := time.Now()
		for i, r := range s.schedule(ctx, calls) {
			fmt.Fprintf(out, "%s %-8s %s\n", s.name, calls[i].Name, r.text)
		}
		fmt.Fprintf(out, "%s took %v\n", s.name, time.Since(began).Round(10*time.Millisecond))
	}
	meanwhile := func() {}
	screen := &dialog{user: func(question string) bool {
		fmt.Fprintf(out, "A asks:    %s\n", question)
		meanwhile()
		return true
	}}
	a, b := newSession("A", folder, screen.request), newSession("B", folder, allowAll)
	if err := errors.Join(adopt(a, batch.Options{}), adopt(b, batch.Options{})); err != nil {
		return err
	}

	fmt.Fprintln(out, "Five calls of 50ms overlap, and their prompts take turns.")
	respond(a, call("fetch", `{"url":"pancakes"}`), call("fetch", `{"url":"waffles"}`), call("todos", `{"add":"shop"}`),
		call("explore", `{}`), call("view", `{"path":"list.txt"}`))

	fmt.Fprintln(out, "\nWhile A is at a prompt, B edits the same file. B does not wait, and its edit stays.")
	meanwhile = func() { respond(b, call("edit", `{"path":"list.txt","old":"milk","new":"milk, eggs"}`)) }
	respond(a, call("edit", `{"path":"list.txt","old":"milk","new":"cream"}`), call("view", `{"path":"list.txt"}`))
	return nil
}

func call(name, input string) toolCall { return toolCall{name, []byte(input)} }
