package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/internal/bench/workload"
)

func TestAScriptWaitsAsLongAsRun(t *testing.T) {
	responses, err := workload.Load("")
	require.NoError(t, err)
	var waits [][]time.Duration
	for _, s := range schedulers() {
		row, err := s.Replay(t, responses)
		require.NoError(t, err)
		waits = append(waits, row)
	}
	assert.Equal(t, waits[1], waits[2])
	assert.Equal(t, waits[3], waits[4])
	assert.Greater(t, workload.Summarize(waits[0]).Mean, workload.Summarize(waits[2]).Mean)
}
