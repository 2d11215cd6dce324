package main

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/toolbatch/toolbatch/batch"
)

var (
	//go:embed testdata/project
	sampleFiles embed.FS
	//go:embed testdata/response.json
	sampleCalls []byte
)

const sampleIntro = `A sample response runs on a temporary copy of a small project: one by one, and
then with the %s policy while it streams. The tools and files are real. The
delays are added: a call arrives every %v, and a tool takes 60 to 150ms.

`

// runSample runs the sample one by one and then under policy, each on its own copy of the files.
func runSample(ctx context.Context, stdout io.Writer, policy batch.Policy) (*outcome, error) {
	calls, err := parseCalls(bytes.NewReader(sampleCalls))
	if err != nil {
		return nil, err
	}
	const ms = time.Millisecond
	streamed := response{calls: calls, policy: policy, gap: 80 * ms,
		latency: map[string]time.Duration{"Read": 60 * ms, "Edit": 120 * ms, "Grep": 150 * ms}}
	oneByOne := streamed
	oneByOne.policy, oneByOne.whole = batch.Serial, true
	fmt.Fprintf(stdout, sampleIntro, policy, streamed.gap)

	serial, err := runOnCopy(ctx, oneByOne)
	if err != nil {
		return nil, err
	}
	o, err := runOnCopy(ctx, streamed)
	if err != nil {
		return nil, err
	}
	serial.timelines[0].Title = "One by one, after the response"
	o.timelines[0].Title = fmt.Sprintf("toolbatch: %s policy, streamed", policy)
	o.print(stdout)
	o.timelines = append(serial.timelines, o.timelines...) // the picture has both
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if !slices.EqualFunc(serial.results, o.results, func(a, b batch.Result) bool { return a.Text() == b.Text() }) {
		return nil, errors.New("the two runs gave different results")
	}
	fmt.Fprintf(stdout, "\nBoth runs gave the same results. Tool wait: %v one by one, %v with toolbatch.\n",
		serial.wait.Round(ms), o.wait.Round(ms))
	return o, nil
}

func runOnCopy(ctx context.Context, r response) (*outcome, error) {
	root, err := os.MkdirTemp("", "toolbatch")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(root)
	project, err := fs.Sub(sampleFiles, "testdata/project")
	if err == nil {
		err = os.CopyFS(root, project)
	}
	if err != nil {
		return nil, err
	}
	return r.run(ctx, root)
}
