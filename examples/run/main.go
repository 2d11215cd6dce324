// Run runs the tool calls of one model response on real files, and prints the
// plan, what overlapped, and the results in order.
//
//	go run ./examples/run [-policy P] [-timeline out.svg]
//	go run ./examples/run -root DIR [-policy P] [-timeline out.svg] FILE
//
// The first form runs a sample in a temporary folder. The second runs the calls
// in FILE, or standard input if FILE is "-", and may change the files in DIR:
//
//	[{"id": "1", "name": "Read", "args": {"file_path": "a"}}]
//
// FILE holds up to 64 MiB, in UTF-8 or in UTF-16 with a byte order mark. If it is
// malformed, or a call has an unknown or repeated field, nothing runs.
//
// The exit status is 1 if a call did not succeed, and 2 for any other error.
package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/timeline"
)

const usage = `usage: run [-policy P] [-timeline out.svg]                  run the sample
       run -root DIR [-policy P] [-timeline out.svg] FILE   run the calls in FILE

FILE is ` + shape + `, and - is standard input.
The tools are Read, Glob, Grep, Write and Edit.

  -root DIR        the folder that the calls read and change
  -policy P        segments, paths or serial (default: segments; for the sample, paths)
  -timeline FILE   also draw the run as an SVG picture
`

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	context.AfterFunc(ctx, stop) // a second interrupt ends the program at once
	os.Exit(run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) (status int) {
	c, err := parseFlags(args)
	if errors.Is(err, flag.ErrHelp) {
		fmt.Fprint(stdout, usage)
		return 0
	}
	if err != nil {
		fmt.Fprintf(stderr, "run: %s\n\n%s", printable(err.Error()), usage)
		return 2
	}
	var o *outcome
	if c.root == "" {
		o, err = runSample(ctx, stdout, c.policy)
	} else {
		o, err = runFile(ctx, stdin, stdout, c)
	}
	if err == nil && c.picture != "" {
		err = writePicture(c.picture, o.timelines)
	}
	if err != nil {
		fmt.Fprintln(stderr, "run:", printable(err.Error()))
		return 2
	}
	if err := o.failure(); err != nil {
		fmt.Fprintln(stderr, "run:", printable(err.Error()))
		return 1
	}
	return 0
}

type config struct {
	root, file, picture string
	policy              batch.Policy
}

func parseFlags(args []string) (c config, err error) {
	flags := flag.NewFlagSet("run", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&c.root, "root", "", "")
	flags.StringVar(&c.picture, "timeline", "", "")
	policyGiven := false
	flags.Func("policy", "", func(name string) error {
		policyGiven = true
		return c.policy.UnmarshalText([]byte(name))
	})
	if err := flags.Parse(args); err != nil {
		return c, err
	}
	c.file = flags.Arg(0)
	switch {
	case flags.NArg() > 1:
		return c, fmt.Errorf("unexpected %q after FILE: give one file, after the flags", flags.Arg(1))
	case flags.NArg() == 1 && c.root == "":
		return c, errors.New("FILE needs -root, the folder that its calls may change")
	case c.file == "" && c.root != "":
		return c, errors.New("-root needs a FILE of calls, or - for standard input")
	case c.root == "" && !policyGiven:
		c.policy = batch.Paths
	}
	// A mistyped folder is found now, since the calls cannot be undone.
	if info, err := os.Stat(filepath.Dir(c.picture)); c.picture != "" && (err != nil || !info.IsDir()) {
		return c, fmt.Errorf("-timeline: there is no folder %q", filepath.Dir(c.picture))
	}
	return c, nil
}

func runFile(ctx context.Context, stdin io.Reader, stdout io.Writer, c config) (*outcome, error) {
	calls, err := loadCalls(c.file, stdin)
	if err != nil {
		return nil, err
	}
	o, err := response{calls: calls, policy: c.policy}.run(ctx, c.root)
	if err == nil {
		o.print(stdout)
	}
	return o, err
}

func writePicture(name string, timelines []timeline.Timeline) error {
	var svg bytes.Buffer
	if err := timeline.WriteSVG(&svg, timelines...); err != nil {
		return err
	}
	return os.WriteFile(name, svg.Bytes(), 0o666)
}
