//go:build unix

package filelock

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const busyEnv = "FILELOCK_TEST_BUSY"

// bulky makes a path so long that a few requests fill the journal.
func bulky(path string) string { return path + "/" + strings.Repeat("x", compactAbove/16) }

func TestAStoppedProcessHoldsUpNoUnrelatedPath(t *testing.T) {
	if dir := os.Getenv(busyEnv); dir != "" {
		l := open(t, dir)
		kept := hold(t, l, "/kept")
		for i := 0; ; i++ {
			held, err := l.Acquire(t.Context(), write(bulky("/theirs")))
			require.NoError(t, err)
			held.Release()
			requireKept(t, kept)
			fmt.Println("round", i) // it ends the process once the parent is gone
		}
	}
	dir := t.TempDir()
	self, err := os.Executable()
	require.NoError(t, err)
	busy := exec.CommandContext(t.Context(), self, "-test.run=^"+t.Name()+"$")
	busy.Env = append(os.Environ(), busyEnv+"="+dir)
	out, err := busy.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, busy.Start())
	t.Cleanup(func() { _ = busy.Wait() })

	l, rounds := open(t, dir), bufio.NewScanner(out)
	for range 30 {
		for range 20 {
			require.True(t, rounds.Scan())
			require.Contains(t, rounds.Text(), "round")
		}
		require.NoError(t, busy.Process.Signal(syscall.SIGSTOP))
		var status syscall.WaitStatus
		_, err := syscall.Wait4(busy.Process.Pid, &status, syscall.WUNTRACED, nil)
		require.NoError(t, err)
		// The journal is replaced twice meanwhile, and a newcomer gets in too.
		for range 40 {
			hold(t, l, bulky("/ours")).Release()
		}
		newcomer := open(t, dir)
		hold(t, newcomer, "/ours").Release()
		newcomer.Close()
		require.NoError(t, busy.Process.Signal(syscall.SIGCONT))
	}
	requireTaken(t, l, "/kept")
}

func TestExclusionHoldsWhileJournalsAndLockersComeAndGo(t *testing.T) {
	dir := t.TempDir()
	var holders atomic.Int32
	var all sync.WaitGroup
	for range 6 {
		all.Go(func() {
			for range 10 {
				l := open(t, dir)
				for range 10 {
					held, err := l.Acquire(t.Context(), write("a"), write(bulky("b")))
					if !assert.NoError(t, err) {
						return
					}
					assert.EqualValues(t, 1, holders.Add(1))
					other, err := l.Acquire(t.Context(), write(bulky("c")))
					if assert.NoError(t, err) {
						other.Release()
					}
					holders.Add(-1)
					select {
					case <-held.Lost():
						assert.Fail(t, "a lease was lost")
					default:
					}
					held.Release()
				}
				l.Close()
			}
		})
	}
	all.Wait()
}
