// Scripts does three tasks with and without a script, and prints the round trips and the
// bytes sent to the model. The model is scripted, so this shows what is possible, and
// not what a live model does.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"text/tabwriter"
)

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "task\tscript\tround trips\tbytes of results\tbytes sent")
	for _, task := range tasks {
		for _, way := range []string{"no", "yes"} {
			c, err := attempt(ctx, task, way == "yes")
			if err != nil {
				return fmt.Errorf("%s: %w", task.name, err)
			}
			fmt.Fprintf(table, "%s\t%s\t%d\t%d\t%d\n", task.name, way, c.trips, c.resultBytes, c.sentBytes)
		}
	}
	if err := table.Flush(); err != nil {
		return err
	}
	_, err := fmt.Fprintln(w, "\nEach round trip sends the tools' definitions, and all calls and results so far."+
		"\nThe last one brings the answer. The model is scripted: no live model was measured.")
	return err
}
