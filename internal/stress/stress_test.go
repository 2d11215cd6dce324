package main

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/pathlock"
)

func TestAShortRunMeetsEveryFaultAndLosesNothing(t *testing.T) {
	s, err := stress(config{agents: 100, calls: 10_000, rounds: 1, seed: 1, faults: true})
	require.NoError(t, err)
	assert.Positive(t, s.delegates.Load())
	for status := batch.StatusSucceeded; status <= batch.StatusAbandoned; status++ {
		assert.Positive(t, s.statuses[status].Load(), status)
	}
}

type noExclusion struct{}

func (noExclusion) Acquire(ctx context.Context, claims ...pathlock.Claim) (pathlock.Lease, error) {
	return new(pathlock.PathMutex).Acquire(ctx, claims...)
}

func TestARunWithoutLocksFails(t *testing.T) {
	_, err := stress(config{agents: 100, calls: 10_000, rounds: 1, seed: 1, faults: true, locker: noExclusion{}})
	require.Error(t, err)
	assert.Regexp(t, "torn read|lost edit|stale read|changed under", err.Error())
}

func TestGrowingMemoryFails(t *testing.T) {
	assert.NoError(t, checkFlat([]float64{10, 14, 14.5, 15, 14.8, 15.1}))
	assert.Error(t, checkFlat([]float64{20, 23, 26, 29, 32, 35, 38, 41}))
}
