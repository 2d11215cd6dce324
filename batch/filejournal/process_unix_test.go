//go:build unix

package filejournal_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/batchtest"
	"github.com/toolbatch/toolbatch/batch/filejournal"
	"github.com/toolbatch/toolbatch/tools"
)

const (
	roleEnv = "FILEJOURNAL_TEST_ROLE"
	jobEnv  = "FILEJOURNAL_TEST_JOB"
)

// A job is what a child process is to do.
type job struct {
	Root, Journal string
	Earlier       []batch.Call // a batch before the one with the journal
	Calls         []batch.Call // none means resume
	Pause         string       // the name of the tool that pauses
}

func TestMain(m *testing.M) {
	roles := map[string]func(job){"agent": runAgent, "holder": holdJournal, "appender": runAppends}
	role := roles[os.Getenv(roleEnv)]
	if role == nil {
		os.Exit(m.Run())
	}
	var j job
	check(json.Unmarshal([]byte(os.Getenv(jobEnv)), &j))
	role(j)
}

// check ends a child process on an error.
func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func newJob(t *testing.T) job {
	return job{Root: t.TempDir(), Journal: filepath.Join(t.TempDir(), "journal")}
}

func (j job) command(t *testing.T, role string) *exec.Cmd {
	self, err := os.Executable()
	require.NoError(t, err)
	encoded, err := json.Marshal(j)
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), self)
	// A program with the race detector otherwise sleeps for a second as it exits.
	cmd.Env = append(os.Environ(), roleEnv+"="+role, jobEnv+"="+string(encoded), "GORACE=atexit_sleep_ms=0")
	cmd.Stderr = os.Stderr
	return cmd
}

// runAgent runs or resumes a batch of built-in tools and Deploy, and prints the results.
func runAgent(j job) {
	ctx := context.Background()
	set, err := tools.Open(j.Root, &tools.Options{Bash: true})
	check(err)
	defer set.Close()
	check(tools.Add(set, tools.Tool[struct{}]{Name: "Deploy", Description: "Deploys.",
		Run: func(context.Context, struct{}, tools.Files) (batch.Output, error) {
			return batch.Output{Text: "deployed"}, nil
		}}))
	opts := set.Options()
	opts.Before = func(_ context.Context, call *batch.Call) error {
		if call.Name == j.Pause {
			return batch.ErrPause
		}
		return nil
	}
	agent, err := batch.New(set.Dispatch, opts)
	check(err)
	agent.Run(ctx, j.Earlier)
	open := filejournal.Begin
	if j.Calls == nil {
		open = filejournal.Resume
	}
	b, err := open(ctx, agent, j.Journal)
	check(err)
	for _, call := range j.Calls {
		b.Add(call)
	}
	check(json.NewEncoder(os.Stdout).Encode(b.Finish(nil)))
	check(b.Close())
}

func (j job) run(t *testing.T, pause string, earlier []batch.Call, calls ...batch.Call) (results []batch.Result, statuses []string) {
	j.Pause, j.Earlier, j.Calls = pause, earlier, calls
	out, err := j.command(t, "agent").Output()
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(out, &results))
	for _, result := range results {
		statuses = append(statuses, result.Status.String())
	}
	return results, statuses
}

func TestACommandIsNotRepeatedByTheProcessThatResumes(t *testing.T) {
	j := newJob(t)
	_, statuses := j.run(t, "Deploy", nil,
		batchtest.Call("", "Bash", "command", "echo once >> log; echo appended"),
		batchtest.Call("", "Deploy"),
		batchtest.Call("", "Read", "file_path", "log"))
	require.Equal(t, []string{"succeeded", "paused", "paused"}, statuses)
	results, statuses := j.run(t, "", nil)
	require.Equal(t, []string{"succeeded", "succeeded", "succeeded"}, statuses)
	for i, want := range []string{"appended", "deployed", "once"} {
		assert.Contains(t, results[i].Text(), want)
	}
	assert.Equal(t, "once\n", contents(t, filepath.Join(j.Root, "log")))
}

func TestAPausedWriteIsJudgedInTheNewProcessAsItWouldHaveBeen(t *testing.T) {
	read := []batch.Call{batchtest.Call("", "Read", "file_path", "f")}
	write := batchtest.Call("", "Write", "file_path", "f", "content", "new")
	for name, test := range map[string]struct {
		earlier, beside []batch.Call
		meanwhile, want string
		err             error
	}{
		"read earlier":           {earlier: read, meanwhile: "old", want: "new"},
		"edited by the user":     {earlier: read, meanwhile: "own", want: "own", err: tools.ErrChanged},
		"read in the same batch": {beside: read, meanwhile: "old", want: "old", err: tools.ErrUnread},
	} {
		t.Run(name, func(t *testing.T) {
			j := newJob(t)
			f := filepath.Join(j.Root, "f")
			require.NoError(t, os.WriteFile(f, []byte("old"), 0o644))
			_, statuses := j.run(t, "Write", test.earlier, append(slices.Clone(test.beside), write)...)
			require.Contains(t, statuses, "paused")
			_, statuses = j.run(t, "Write", nil)
			require.Contains(t, statuses, "paused")
			require.NoError(t, os.WriteFile(f, []byte(test.meanwhile), 0o644))
			results, _ := j.run(t, "", nil)
			assert.ErrorIs(t, results[len(test.beside)].Err, test.err)
			assert.Equal(t, test.want, contents(t, f))
		})
	}
}

func (j job) executor(dispatch batch.Dispatcher) *batch.Executor {
	agent, err := batch.New(dispatch, &batch.Options{Root: j.Root})
	check(err)
	return agent
}

// holdJournal runs a tool whose own child copies standard input, and so outlives it.
func holdJournal(j job) {
	b, err := filejournal.Begin(context.Background(), j.executor(func(context.Context, batch.Call) (batch.Output, error) {
		cat := exec.Command("cat")
		cat.Stdin, cat.Stdout = os.Stdin, os.Stdout
		return batch.Output{}, cat.Run()
	}), j.Journal)
	check(err)
	b.Add(batch.Call{Name: "Cat"})
	b.Finish(nil)
}

func TestTheLockEndsWithItsProcessThoughAChildLivesOn(t *testing.T) {
	j := newJob(t)
	holder := j.command(t, "holder")
	in, toCat, err := os.Pipe()
	require.NoError(t, err)
	defer toCat.Close()
	fromCat, out, err := os.Pipe()
	require.NoError(t, err)
	defer fromCat.Close()
	holder.Stdin, holder.Stdout = in, out
	require.NoError(t, holder.Start())
	in.Close()
	out.Close()
	requireCat := func() {
		fmt.Fprintln(toCat, "alive")
		require.True(t, bufio.NewScanner(fromCat).Scan())
	}
	requireCat()
	agent := j.executor(func(context.Context, batch.Call) (batch.Output, error) { return batch.Output{}, io.EOF })
	_, err = filejournal.Resume(t.Context(), agent, j.Journal)
	require.ErrorIs(t, err, filejournal.ErrBusy)

	require.NoError(t, holder.Process.Kill())
	require.Error(t, holder.Wait())
	requireCat()
	b, err := filejournal.Resume(t.Context(), agent, j.Journal)
	require.NoError(t, err)
	assert.Equal(t, batch.StatusAbandoned, b.Finish(nil)[0].Status)
	assert.NoError(t, b.Close())
}
