package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/batchtest"
	"github.com/toolbatch/toolbatch/preflight"
	"github.com/toolbatch/toolbatch/tools"
	"github.com/toolbatch/toolbatch/tools/shell"
	"github.com/toolbatch/toolbatch/tools/task"
)

const memoryCap = 512 << 20

// A limit is input far past a stated limit, and a part of the answer that it must get.
type limit struct {
	name   string
	answer func() string
	want   string
}

// reportLimits runs last, since the cap cannot be lifted.
func reportLimits(out io.Writer, _ config) error {
	root, err := os.MkdirTemp("", "toolbatch-limits")
	if err != nil {
		return err
	}
	defer os.RemoveAll(root)
	for _, name := range []string{"huge.txt", "huge.png", "rules/AGENTS.md"} {
		if err := writeHuge(filepath.Join(root, name)); err != nil {
			return err
		}
	}
	set, err := tools.Open(root, nil)
	if err != nil {
		return err
	}
	defer set.Close()
	var transcript preflight.Transcript
	opts := set.Options()
	opts.Sink, opts.Tools["Noop"] = &transcript, batch.Always(batch.KindRead)
	team, err := task.New(set.Dispatch, opts, task.Options{
		Kinds: []task.Kind{{Name: "any", Tools: []string{"Task", "TaskWait"}}},
		Run:   limitDelegate,
	})
	if err != nil {
		return err
	}
	defer team.Close()

	switch err := capMemory(memoryCap); {
	case errors.Is(err, errors.ErrUnsupported):
		fmt.Fprintln(out, "no memory cap: it needs Linux")
	case err != nil:
		return err
	default:
		fmt.Fprintf(out, "under a cap of %d MiB:\n", memoryCap>>20)
	}
	for _, l := range append(limits(team.Executor(), &transcript), floods(root)...) {
		debug.FreeOSMemory()
		began := time.Now()
		answer := l.answer()
		at := strings.Index(answer, l.want)
		if at < 0 {
			return fmt.Errorf("%s: want %q in the answer %.300q", l.name, l.want, answer)
		}
		fmt.Fprintf(out, "%-36s %5d ms  %.110q\n", l.name, time.Since(began).Milliseconds(), answer[max(at-50, 0):])
	}
	return nil
}

func limits(exec *batch.Executor, transcript *preflight.Transcript) []limit {
	last := func(calls ...batch.Call) string { return lastText(context.Background(), exec, calls...) }
	long := strings.Repeat
	return []limit{
		{"100,000 calls", func() string { return last(slices.Repeat([]batch.Call{call("Noop")}, 100_000)...) }, "MaxCalls"},
		{"160 MiB of arguments", func() string { return last(batch.Call{Name: "Write", Args: make([]byte, 160<<20)}) }, "MaxArgBytes"},
		{"JSON nested a million deep", func() string {
			return last(batch.Call{Name: "Read", Args: []byte(`{"file_path":` + long("[", 1<<20))})
		}, "depth"},
		{"a path of 2 MiB", func() string { return last(call("Read", "file_path", long("/a", 1<<20))) }, "longer than"},
		{"Edit of a 4 GiB file", func() string {
			return last(call("Edit", "file_path", "huge.txt", "old_string", "a", "new_string", "b"))
		}, "limit"},
		{"Read of a 4 GiB file", func() string { return last(call("Read", "file_path", "huge.txt")) }, "offset"},
		{"Read of a 4 GiB image", func() string { return last(call("Read", "file_path", "huge.png")) }, "limit"},
		{"a Grep pattern of 1 MiB", func() string { return last(call("Grep", "pattern", long("a|", 1<<19))) }, "longer than"},
		{"a glob with 2^40 alternatives", func() string { return last(call("Glob", "pattern", long("{a,b}", 40))) }, "256"},
		{"an instruction file of 4 GiB", func() string {
			last(call("Read", "file_path", "rules/x"))
			return fmt.Sprint(transcript.Entries())
		}, "Cut to fit"},
		{"a shell command of 10 MiB", func() string { return fmt.Sprint("read-only: ", shell.ReadOnly(long("ls;", 10<<20/3))) }, "false"},
		{"a shell command 10,000 deep", func() string {
			return fmt.Sprint("read-only: ", shell.ReadOnly(long("( ", 10_000)+"ls"+long(" )", 10_000)))
		}, "false"},
		{"delegates nested without end", func() string { return last(taskCall("nest"), call("TaskWait")) }, "deep"},
		{"a report of 100 MiB", func() string { return last(taskCall("ramble"), call("TaskWait")) }, "Cut at"},
		{"1,000 delegates at once", func() string { return last(slices.Repeat([]batch.Call{taskCall("idle")}, 1000)...) }, "TaskWait"},
	}
}

func limitDelegate(ctx context.Context, d *task.Agent) (string, error) {
	switch d.Prompt {
	case "nest":
		if result := d.Executor.Run(ctx, []batch.Call{taskCall("nest")})[0]; result.Err != nil {
			return "", result.Err
		}
		return lastText(ctx, d.Executor, call("TaskWait")), nil
	case "ramble":
		return strings.Repeat("x", 100<<20), nil
	}
	<-ctx.Done()
	return "", nil
}

func lastText(ctx context.Context, exec *batch.Executor, calls ...batch.Call) string {
	return exec.Run(ctx, calls)[len(calls)-1].Text()
}

func taskCall(prompt string) batch.Call {
	return call("Task", "description", prompt, "prompt", prompt, "subagent_type", "any")
}

func call(name string, keysAndValues ...string) batch.Call {
	return batchtest.Call("", name, keysAndValues...)
}

// writeHuge makes a sparse file of 4 GiB that begins as its name suggests.
func writeHuge(path string) error {
	head := strings.Repeat("a line of text\n", 100_000)
	if filepath.Ext(path) == ".png" {
		head = "\x89PNG\r\n\x1a\n"
	}
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(head), 0o644), os.Truncate(path, 4<<30))
}
