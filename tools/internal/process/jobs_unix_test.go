//go:build unix

package process

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// An agent has a pointer in it, so that it shares no allocation and is collected alone.
type agent struct{ name string }

func TestAtTheLimitOnlyAJobWithoutAnOwnerMakesRoom(t *testing.T) {
	s := newSandpit(t)
	endless := Command{Line: "exec sleep 600", Dir: s.dir}
	var jobs Jobs[agent]
	owners := make([]*agent, maxJobs)
	processes := make([]*Process, maxJobs)
	for i := range owners {
		owners[i] = &agent{"earlier"}
		id, err := jobs.Start(s.Runner, owners[i], endless)
		require.NoError(t, err)
		processes[i], err = jobs.Find(owners[i], id)
		require.NoError(t, err)
	}
	late := &agent{"late"}
	_, err := jobs.Start(s.Runner, late, endless)
	require.ErrorContains(t, err, "256 background commands running")

	const orphan = 7
	owners[orphan] = nil
	runtime.GC()
	_, err = jobs.Start(s.Runner, late, endless)
	require.NoError(t, err)
	for i, p := range processes {
		assert.Equal(t, i == orphan, p.stopping.Err() != nil, "job %d", i)
	}

	_, err = jobs.Start(s.Runner, late, endless)
	require.ErrorContains(t, err, "which is the limit")
	runtime.KeepAlive(owners)
}

func TestOnlyTheOldestEndedJobsAreForgotten(t *testing.T) {
	s := newSandpit(t)
	var jobs Jobs[agent]
	owner := &agent{"only"}
	running, err := jobs.Start(s.Runner, owner, Command{Line: "exec sleep 600", Dir: s.dir})
	require.NoError(t, err)
	var ended []string
	for range maxEnded + 2 {
		id, err := jobs.Start(s.Runner, owner, Command{Line: "true", Dir: s.dir})
		require.NoError(t, err)
		p, err := jobs.Find(owner, id)
		require.NoError(t, err)
		<-p.gone
		ended = append(ended, id)
	}
	_, err = jobs.Find(owner, ended[0])
	require.ErrorContains(t, err, "no background command")
	for _, id := range []string{running, ended[1]} {
		_, err = jobs.Find(owner, id)
		assert.NoError(t, err)
	}
}
