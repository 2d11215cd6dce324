package process

import (
	"os/exec"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

var escapes = []string{
	`timeout 60 sh -c 'exec sleep 60 3>lifeline'; true`,
	`set -m; sleep 60 3>lifeline & wait`,
	`(env -i setsid sh -c 'exec sleep 60 3>lifeline' >/dev/null 2>&1 &); sleep 60`,
}

func TestAProcessCannotLeaveItsGroup(t *testing.T) {
	for _, line := range escapes {
		s := newSandpit(t)
		bystander := s.start(Command{Line: "setsid -w sleep 60"})
		var p *Process
		awaitEnd := s.lifeline(func() { p = s.start(Command{Line: line}) })
		p.Stop()
		awaitEnd()
		assert.False(t, closed(bystander.Done()))
		hostDies(t, line)
	}
}

func TestCloseEndsADaemon(t *testing.T) {
	s := newSandpit(t)
	awaitEnd := s.lifeline(func() { s.run(Command{Line: `setsid -f sh -c 'exec sleep 60 3>lifeline' >/dev/null 2>&1`}) })
	s.Close()
	awaitEnd()
}

// held returns what this process has of goroutines, descriptors and children.
func held(t *testing.T) [3]int {
	descriptors, err := numbersIn("/proc/self/fd")
	require.NoError(t, err)
	pids, err := numbersIn("/proc")
	require.NoError(t, err)
	children := slices.DeleteFunc(pids, func(pid int) bool {
		return unix.Waitid(unix.P_PID, pid, new(unix.Siginfo), unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil) != nil
	})
	return [3]int{runtime.NumGoroutine(), len(descriptors), len(children)}
}

func TestAHostThatAdoptsOrphansKeepsNothingOfThem(t *testing.T) {
	require.NoError(t, unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
	t.Cleanup(func() { require.NoError(t, unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 0, 0, 0, 0)) })
	own := exec.Command("false")
	require.NoError(t, own.Start())
	s := newSandpit(t)
	s.start(Command{Line: "true"}).Stop() // starts the watchdog
	before := held(t)
	for range 5 {
		for _, line := range []string{"true &", "sleep 0.02 >/dev/null 2>&1 &", "setsid -f true", "set -m; true &"} {
			s.run(Command{Line: line})
		}
		require.ErrorIs(t, s.start(Command{Line: "sleep 60 | cat", Timeout: time.Millisecond}).Wait(), ErrTimedOut)
	}
	var after [3]int
	poll := time.Now()
	for after = held(t); (after[0] > before[0] || after[1] > before[1] || after[2] > before[2]) && time.Since(poll) < patience; after = held(t) {
		time.Sleep(10 * time.Millisecond)
	}
	for i := range after {
		assert.LessOrEqual(t, after[i], before[i])
	}
	assert.EqualError(t, own.Wait(), "exit status 1", "the host's own child is the host's to wait for")
}

func TestOnlyThreadsThatWantACoreCount(t *testing.T) {
	s := newSandpit(t)
	for line, want := range map[string]int{"sleep 60 | cat": 0, "(while :; do :; done) & (while :; do :; done) & wait": 2} {
		p := s.start(Command{Line: line})
		assert.Eventually(t, func() bool { return p.group.runnable() == want }, patience, time.Millisecond, line)
		p.Stop()
	}
}
