package main

import (
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"
	"unicode/utf8"
)

func (o *outcome) print(w io.Writer) {
	fmt.Fprintf(w, "PLAN (%s)\n", o.policy)
	// Step.String quotes whole paths. The root is left out of them here.
	shorten := strings.NewReplacer(
		" "+strconv.Quote(o.root), ` "."`,
		" "+strings.TrimSuffix(strconv.Quote(o.root+string(filepath.Separator)), `"`), ` "`)
	for i, step := range o.plan {
		fmt.Fprintf(w, "#%d %s\n", i, shorten.Replace(step.String()))
	}

	fmt.Fprint(w, "\nWHAT OVERLAPPED\n")
	for _, drawing := range o.timelines {
		fmt.Fprintln(w, drawing)
	}

	fmt.Fprintln(w, "RESULTS")
	for i, result := range o.results {
		fmt.Fprintf(w, "#%d %s (id %q): %s\n", i, printable(result.Call.Name), result.Call.ID, result.Status)
		// The indent keeps a file's lines from passing for results.
		for line := range strings.Lines(result.Text()) {
			fmt.Fprintln(w, "   ", printable(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")))
		}
		for _, media := range result.Output.Media {
			fmt.Fprintf(w, "    [%s, %d bytes]\n", printable(media.MIMEType), len(media.Data))
		}
	}
}

// printable returns s as one line that a terminal shows and does not obey.
func printable(s string) string {
	var out []byte
	for _, r := range s {
		if r == '\t' || strconv.IsGraphic(r) {
			out = utf8.AppendRune(out, r)
		} else {
			out = append(out, strings.Trim(strconv.QuoteRune(r), "'")...)
		}
	}
	return string(out)
}
