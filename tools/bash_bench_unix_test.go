//go:build unix

package tools_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
)

// besideExec times ours in turn with the same command under os/exec, whose output is thrown away.
func besideExec(b *testing.B, w *workspace, command string, ours func()) {
	var plain, total time.Duration
	for b.Loop() {
		cmd := exec.Command("bash", "-c", command)
		cmd.Dir, cmd.Stdout, cmd.Stderr = w.dir, io.Discard, io.Discard
		start := time.Now()
		require.NoError(b, cmd.Run())
		plain += time.Since(start)
		start = time.Now()
		ours()
		total += time.Since(start)
	}
	b.ReportMetric(float64(total)/float64(b.N), "ns/op")
	b.ReportMetric(float64(total)/float64(plain), "×exec")
}

func BenchmarkBash(b *testing.B) {
	const repository = `git init -q && seq %d | xargs touch && git add . && echo a >1`
	for _, c := range []struct{ name, setup, command string }{
		{"true", "true", "true"},
		{"text/1MB", "seq 150000 >f", "cat f"},
		{"text/100MB", "seq 12000000 >f", "cat f"},
		{"frames/10MB", `seq -f '[=========>          ] %g' 350000 | tr '\n' '\r' >f`, "cat f"},
		{"git diff/10 files", fmt.Sprintf(repository, 10), "git diff"},
		{"git diff/10000 files", fmt.Sprintf(repository, 10_000), "git diff"},
	} {
		b.Run(c.name, func(b *testing.B) {
			w := newShell(b)
			w.succeeds(bashOf(c.setup))
			besideExec(b, w, c.command, func() { w.succeeds(bashOf(c.command)) })
		})
	}
	for name, command := range map[string]string{"job/true": "true", "job/15MB": "seq 2000000"} {
		b.Run(name, func(b *testing.B) {
			w := newShell(b)
			besideExec(b, w, command, func() { w.succeeds(outputOf(w.background(command), "block", true)) })
		})
	}
}

// Each of twelve overlapped commands is allowed three times what it needs alone.
func BenchmarkBashTimeoutsUnderOverlap(b *testing.B) {
	if _, err := exec.LookPath("md5sum"); err != nil {
		b.Skip("no md5sum")
	}
	w := newShell(b).agent(func(opts *batch.Options) { opts.Limit = 12 })
	w.succeeds(bashOf("head -c 100000000 /dev/zero >f"))
	var failed int
	for b.Loop() {
		start := time.Now()
		w.succeeds(bashOf("md5sum f"))
		call := bashOf("md5sum f", "timeout", 3*time.Since(start).Milliseconds())
		for _, result := range w.exec.Run(b.Context(), slices.Repeat([]batch.Call{call}, 12)) {
			if errors.Is(result.Err, context.DeadlineExceeded) {
				failed++
			}
		}
	}
	b.ReportMetric(float64(failed)/float64(b.N), "timeouts/op")
}
