package tools_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/batchtest"
	"github.com/toolbatch/toolbatch/internal/ledger"
	"github.com/toolbatch/toolbatch/tools"
)

var loopFiles = tree{"a": "x1\r\ny\r\n", "d/b": "x2\nx3\n", "d/c": "y\n"}

// randomCalls returns calls that meet on few files, some of which fail.
func randomCalls(seed uint64, n int) []batch.Call {
	random := rand.New(rand.NewPCG(seed, 0))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	calls := make([]batch.Call, n)
	for i := range calls {
		name := pick("a", "./a", "d/b", "d/../d/b", "d/c", "d", "e", "e/f", "e/g/h", "e/../a", "a/x", ".gitignore")
		calls[i] = []batch.Call{
			readOf(name), pageOf(name, 2, 1),
			writeOf(name, pick("x\n", "y\nx\n", "b\n")), writeOf(name, fmt.Sprint("x", i)),
			editOf(name, pick("x", "y\n"), pick("xy", "\n"), "replace_all", random.IntN(2) == 0),
			callOf("Glob", "pattern", "**", "path", pick(".", "d", "e")),
			callOf("Grep", "pattern", "x", "path", pick(".", "d", name), "output_mode", "content"),
		}[random.IntN(7)]
	}
	return calls
}

func TestTheBuiltInToolsKeepToTheirDeclarations(t *testing.T) {
	fixture := fstest.MapFS{}
	for name, content := range loopFiles {
		fixture[name] = &fstest.MapFile{Data: []byte(content), Mode: 0o644}
	}
	open := func(root string) (batch.Dispatcher, *batch.Options, error) {
		set, err := tools.Open(root, &tools.Options{Bash: true})
		if err != nil {
			return nil, nil, err
		}
		t.Cleanup(func() { assert.NoError(t, set.Close()) })
		opts := set.Options()
		opts.Policy = batch.Paths
		return set.Dispatch, opts, nil
	}
	calls := append(randomCalls(1, 25), callOf("Bash", "command", "cat d/c"), callOf("Bash", "command", "mv d/c a"))
	require.NoError(t, batchtest.Check(t.Context(), fixture, append(calls, randomCalls(2, 10)...), open, &batchtest.CheckOptions{Schedules: 8}))
}

func TestABatchGivesTheResultsAndFilesOfAPlainLoop(t *testing.T) {
	for seed := range uint64(30) {
		loop := newWorkspace(t, loopFiles, nil)
		w := newWorkspace(t, loopFiles, nil).agent(func(opts *batch.Options) { opts.Policy = batch.Paths })
		// The loop's model, too, sees no result before the last call has run.
		ctx := ledger.With(t.Context(), &ledger.Account{Ledger: new(ledger.Ledger)})
		calls := randomCalls(seed, 40)
		for i, got := range w.exec.Run(t.Context(), calls) {
			var want batch.Result
			want.Output, want.Err = loop.set.Dispatch(ctx, calls[i])
			require.Equal(t, strings.ReplaceAll(want.Text(), loop.dir, ""), strings.ReplaceAll(got.Text(), w.dir, ""),
				"seed %d, call %d: %s %s", seed, i, calls[i].Name, calls[i].Args)
		}
		require.Equal(t, loop.files(), w.files(), "seed %d", seed)
	}
}

func TestAgentsThatEditOneFileLoseNoEdit(t *testing.T) {
	w := newWorkspace(t, tree{"f": "end"}, nil)
	var agents sync.WaitGroup
	for range 8 {
		agent := w.agent(func(*batch.Options) {})
		agents.Go(func() {
			for range 5 {
				assert.NoError(t, agent.do(editOf("f", "end", "x end")).Err)
			}
		})
	}
	agents.Wait()
	assert.Equal(t, strings.Repeat("x ", 40)+"end", w.get("f"))
}
