package main

import (
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/internal/bench/workload"
)

func TestEachSchedulerOverlapsWhatItsRuleAllows(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var waits []float64
		for _, s := range schedulers() {
			wait, err := sixCalls(t.Context(), s)
			require.NoError(t, err)
			waits = append(waits, wait)
		}
		assert.Equal(t, []float64{120, 60, 20, 120, 80, 40, 40}, waits)
	})
}

func TestOnlyUnorderedEditsAreLost(t *testing.T) {
	file := filepath.Join(t.TempDir(), "a")
	synctest.Test(t, func(t *testing.T) {
		const runs = 5
		for _, s := range schedulers() {
			want := 0
			if s.Name == "eino, defaults" {
				want = runs
			}
			lost, stale, err := lostEdits(t.Context(), s, file, runs, editGap)
			require.NoError(t, err)
			assert.Equal(t, []int{want, want}, []int{lost, stale}, s.Name)
		}
	})
}

func TestSampleFollowsItsSeedAndLeavesOutLongResponses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		table := func(seed uint64) string {
			var out strings.Builder
			require.NoError(t, writeSample(t.Context(), &out, config{size: 5, seed: seed, longest: 15 * time.Second}))
			head, rows, _ := strings.Cut(out.String(), "\n")
			assert.Contains(t, head, "5 of the 14 responses")
			return rows
		}
		assert.Equal(t, table(1), table(1))
		assert.NotEqual(t, table(1), table(2))
	})
}

func TestAdaptersWaitAsLongAsAStreamedExecutor(t *testing.T) {
	responses, err := workload.Load("")
	require.NoError(t, err)
	var waits [][]time.Duration
	for _, s := range adapters(batch.Options{Policy: batch.Paths, Tools: workload.WithShell()}) {
		row, err := s.Replay(t, responses)
		require.NoError(t, err)
		waits = append(waits, row)
	}
	assert.NotEqual(t, waits[0], waits[1], "streaming gains something here")
	for _, row := range waits[2:] {
		assert.Equal(t, waits[1], row)
	}
}
