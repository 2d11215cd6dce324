package main

import (
	"context"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/pathlock"
)

var short = config{agents: 100, calls: 10_000, rounds: 1, seed: 1, faults: true}

func TestAShortRunMeetsEveryFaultAndLosesNothing(t *testing.T) {
	s, err := stress(short)
	require.NoError(t, err)
	assert.Positive(t, s.delegates.Load())
	assert.Positive(t, s.prompts.Load())
	assert.Positive(t, s.overtaken.Load())
	assert.Positive(t, s.timeouts.Load())
	for status := batch.StatusSucceeded; status <= batch.StatusPaused; status++ {
		assert.Positive(t, s.statuses[status].Load(), status)
	}
}

// A leakyLocker drops the claims that leak reports.
type leakyLocker struct {
	mutex pathlock.PathMutex
	leak  func(pathlock.Claim) bool
}

func (l *leakyLocker) Acquire(ctx context.Context, claims ...pathlock.Claim) (pathlock.Lease, error) {
	return l.mutex.Acquire(ctx, slices.DeleteFunc(slices.Clone(claims), l.leak)...)
}

// These run on a clock that a busy machine cannot move, so no search has that excuse.
func TestARunWithoutLocksFails(t *testing.T) {
	onFiles := func(c pathlock.Claim) bool { return strings.Contains(c.Path, "/files/") }
	for name, leak := range map[string]func(pathlock.Claim) bool{
		"all":       func(pathlock.Claim) bool { return true },
		"resources": func(c pathlock.Claim) bool { return !onFiles(c) },
		"searches":  func(c pathlock.Claim) bool { return onFiles(c) && strings.HasPrefix(path.Base(c.Path), "d") },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				cfg := short
				cfg.calls, cfg.locker = 200_000, &leakyLocker{leak: leak} // it ends at the first fault
				_, err := stress(cfg)
				require.Error(t, err)
				assert.Regexp(t, "torn read|lost edit|stale read|changed under", err.Error())
			})
		})
	}
}

func TestOnlyASearchPastItsBriefLockMayMeetHalfAnEdit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, err := newWorkspace(t.TempDir())
		require.NoError(t, err)
		s, r := &run{workspace: w}, &response{began: time.Now()}
		_, err = w.increment(1, 0, func() {
			assert.ErrorIs(t, s.search(r, 0), errTorn)
			time.Sleep(briefLock)
			assert.NoError(t, s.search(r, 0))
		})
		require.NoError(t, err)
		assert.EqualValues(t, 1, s.lateSearches.Load())
	})
}

func TestGrowingMemoryFails(t *testing.T) {
	assert.NoError(t, checkFlat([]float64{10, 14, 14.5, 15, 14.8, 15.1}))
	assert.Error(t, checkFlat([]float64{20, 23, 26, 29, 32, 35, 38, 41}))
}
