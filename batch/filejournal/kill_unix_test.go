//go:build unix

package filejournal_test

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/batchtest"
	"github.com/toolbatch/toolbatch/batch/filejournal"
)

var kills = flag.Int("kills", 25, "how many processes to kill in the middle of a batch")

// The appends go to several files, so that some are left to run after one is abandoned.
const appends, logs = 24, 8

func logOf(index int) string { return fmt.Sprint("log", index%logs) }

// runAppends resumes the batch of appends, or else begins it. It prints a line when it is
// about to open the journal, and then each result as soon as it has it.
func runAppends(j job) {
	ctx := context.Background()
	agent, err := batch.New(func(_ context.Context, call batch.Call) (batch.Output, error) {
		index, _ := strconv.Atoi(call.ID)
		f, err := os.OpenFile(filepath.Join(j.Root, logOf(index)), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
		check(err)
		defer f.Close()
		_, err = fmt.Fprintln(f, index)
		return batch.Output{}, err
	}, &batch.Options{Root: j.Root, Policy: batch.Paths, Limit: 2})
	check(err)
	fmt.Println("ready")
	b, err := filejournal.Resume(ctx, agent, j.Journal)
	if errors.Is(err, fs.ErrNotExist) {
		b, err = filejournal.Begin(ctx, agent, j.Journal)
		check(err)
		for i := range appends {
			b.Add(batchtest.Call(strconv.Itoa(i), "Edit", "file_path", logOf(i)))
		}
	}
	check(err)
	go b.Finish(nil)
	for _, result := range b.Results() {
		check(json.NewEncoder(os.Stdout).Encode(result))
	}
	check(b.Close())
}

// appendUntil runs a child, and kills it once delay has passed since it was ready.
func (j job) appendUntil(t *testing.T, delay time.Duration) (results []batch.Result, took time.Duration, killed bool) {
	child := j.command(t, "appender")
	out, err := child.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, child.Start())
	lines := bufio.NewScanner(out)
	require.True(t, lines.Scan())
	began := time.Now()
	defer time.AfterFunc(delay, func() { _ = child.Process.Kill() }).Stop()
	for lines.Scan() {
		var result batch.Result
		require.NoError(t, json.Unmarshal(lines.Bytes(), &result))
		results = append(results, result)
	}
	took = time.Since(began)
	err = child.Wait()
	killed = child.ProcessState.Sys().(syscall.WaitStatus).Signal() == syscall.SIGKILL
	require.True(t, killed || err == nil, "%v", err)
	return results, took, killed
}

// landed returns the appends that are in the files, and checks that each is there once and in order.
func (j job) landed(t *testing.T) map[int]bool {
	landed := map[int]bool{}
	for i := range logs {
		data, err := os.ReadFile(filepath.Join(j.Root, logOf(i)))
		require.True(t, err == nil || errors.Is(err, fs.ErrNotExist))
		for place, line := range strings.Fields(string(data)) {
			require.Equal(t, strconv.Itoa(i+place*logs), line, "the file has %q", data)
			landed[i+place*logs] = true
		}
	}
	return landed
}

func TestKillsAtRandomMomentsRepeatNoAppendAndInventNone(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	_, span, _ := newJob(t).appendUntil(t, time.Hour)
	counts := map[string]int{}
	for counts["kills"] < *kills {
		j := newJob(t)
		var reported []batch.Result
		for life := 0; ; life++ {
			// A resume has less to do, so its kill must come sooner.
			delay := time.Duration(random.Int64N(int64(span))) / time.Duration(min(life+1, 3))
			if life == 4 || counts["kills"] == *kills {
				delay = time.Hour
			}
			results, took, killed := j.appendUntil(t, delay)
			landed := j.landed(t)
			for i, result := range results {
				if result.Status != batch.StatusAbandoned {
					require.Equal(t, result.Status == batch.StatusSucceeded, landed[i], "call %d is %v", i, result.Status)
				}
				if i < len(reported) {
					require.Equal(t, reported[i].Status, result.Status, "call %d", i)
				}
			}
			reported = append(reported, results[min(len(reported), len(results)):]...)
			if killed {
				counts["kills"]++
				counts["kills of a resume"] += min(life, 1)
				if len(results) == appends {
					counts["kills after the last result"]++
				}
				continue
			}
			if life == 0 {
				span = took // it follows the machine's load down
			}
			require.True(t, len(results) == appends || len(landed) == 0)
			counts["batches"]++
			for i, result := range results {
				counts[fmt.Sprintf("calls %v, appended %v", result.Status, landed[i])]++
			}
			break
		}
		if !slices.ContainsFunc(reported, func(r batch.Result) bool { return r.Status == batch.StatusSucceeded }) {
			span += span / 4 // and up
		}
	}
	t.Log(counts)
}
