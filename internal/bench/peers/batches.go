package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/internal/bench/workload"
)

// response makes calls such as "Read a" that arrive together and take run each.
func response(run time.Duration, calls ...string) workload.Response {
	var r workload.Response
	for i, call := range calls {
		name, file, _ := strings.Cut(call, " ")
		args := fmt.Appendf(nil, `{"file_path":%q}`, file)
		r.Calls = append(r.Calls, workload.Call{Call: batch.Call{ID: strconv.Itoa(i), Name: name, Args: args}, Run: run})
	}
	return r
}

// sixCalls returns the median wait in ms for a batch whose longest chain is two calls.
func sixCalls(ctx context.Context, s workload.Scheduler) (_ float64, err error) {
	r := response(20*time.Millisecond, "Read a", "Read b", "Edit c", "Edit d", "Read e", "Read c")
	waits := make([]time.Duration, 5)
	for i := range waits {
		if waits[i], err = s.Wait(ctx, r); err != nil {
			return 0, err
		}
	}
	return workload.Summarize(waits).Median, nil
}

// lostEdits runs [Edit a, Edit a, Read a] on a real file, and counts the runs
// that left it without both edits and those whose read did not show both.
// An edit reads the file, pauses for gap, and writes it back.
func lostEdits(ctx context.Context, s workload.Scheduler, file string, runs int, gap time.Duration) (lost, stale int, err error) {
	const before, after = "one\ntwo\n", "ONE\nTWO\n"
	r := response(0, "Edit a", "Edit a", "Read a")
	for range runs {
		if err := os.WriteFile(file, []byte(before), 0o600); err != nil {
			return 0, 0, err
		}
		var seen [3][]byte
		var errs [3]error
		_, err := s.Play(ctx, r, func(i int) {
			if seen[i], errs[i] = os.ReadFile(file); errs[i] == nil && r.Calls[i].Name == "Edit" {
				time.Sleep(gap)
				word := bytes.Fields([]byte(before))[i]
				errs[i] = os.WriteFile(file, bytes.Replace(seen[i], word, bytes.ToUpper(word), 1), 0o600)
			}
		})
		left, readErr := os.ReadFile(file)
		if err := errors.Join(err, readErr, errors.Join(errs[:]...)); err != nil {
			return 0, 0, err
		}
		if string(left) != after {
			lost++
		}
		if string(seen[2]) != after {
			stale++
		}
	}
	return lost, stale, nil
}
