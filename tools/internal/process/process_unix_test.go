//go:build unix

package process

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const patience = 20 * time.Second

// A sandpit is a runner and a folder.
type sandpit struct {
	testing.TB
	*Runner
	dir string
}

func newSandpit(tb testing.TB) *sandpit {
	dir := tb.TempDir()
	runner, err := NewRunner()
	require.NoError(tb, err)
	tb.Cleanup(runner.Close)
	return &sandpit{tb, runner, dir}
}

func (s *sandpit) start(c Command) *Process {
	c.Dir, c.Env = s.dir, Environment(nil, nil, c.Line)
	p, err := s.Start(c)
	require.NoError(s, err)
	return p
}

func (s *sandpit) run(c Command) string {
	s.Helper()
	c.Timeout = patience
	p := s.start(c)
	require.NoError(s, p.Wait(), p.Stdout.Peek())
	return p.Stdout.Take(true)
}

// lifeline waits until a process opens the pipe of that name. The function that
// it returns waits until no process holds it.
func (s *sandpit) lifeline(start func()) (awaitEnd func()) {
	name := filepath.Join(s.dir, "lifeline")
	require.NoError(s, syscall.Mkfifo(name, 0o600))
	start()
	f, err := os.Open(name)
	require.NoError(s, err)
	return func() {
		defer f.Close()
		gone := make(chan struct{})
		go func() {
			defer close(gone)
			_, _ = io.Copy(io.Discard, f)
		}()
		select {
		case <-gone:
		case <-time.After(patience):
			s.Fatal("a process of the command is still running")
		}
	}
}

func TestStopLetsACommandCleanUp(t *testing.T) {
	s := newSandpit(t)
	var p *Process
	awaitEnd := s.lifeline(func() {
		p = s.start(Command{Line: `trap 'sleep 0.05; echo cleaned; exit 0' TERM; exec 3>lifeline; while :; do sleep 0.01 & wait; done`})
	})
	p.Stop()
	awaitEnd()
	assert.ErrorIs(t, p.Wait(), ErrStopped)
	assert.Contains(t, p.Stdout.Peek(), "cleaned")
}

// TestHost is the process that hostDies kills.
func TestHost(t *testing.T) {
	line := os.Getenv("HOST_COMMAND")
	if line == "" {
		t.Skip("run by other tests")
	}
	runner, err := NewRunner()
	require.NoError(t, err)
	s := &sandpit{t, runner, "."}
	// The watchdog must be replaced if a command kills it.
	s.run(Command{Line: "true"})
	runner.groups.watchdog.mu.Lock()
	require.NoError(t, runner.groups.watchdog.cmd.Process.Kill())
	_, _ = runner.groups.watchdog.cmd.Process.Wait()
	runner.groups.watchdog.mu.Unlock()
	s.start(Command{Line: line})
	time.Sleep(2 * patience)
}

func hostDies(t *testing.T, line string) *sandpit {
	s := newSandpit(t)
	self, err := os.Executable()
	require.NoError(t, err)
	host := exec.Command(self, "-test.run=^TestHost$")
	host.Dir, host.Env = s.dir, append(os.Environ(), "HOST_COMMAND="+line)
	awaitEnd := s.lifeline(func() { require.NoError(t, host.Start()) })
	require.NoError(t, host.Process.Kill())
	require.Error(t, host.Wait())
	awaitEnd()
	return s
}

func TestCommandsEndWhenTheHostDies(t *testing.T) {
	s := hostDies(t, `exec 2>/dev/null; trap 'echo >cleaned; exit' TERM; exec 3>lifeline; while :; do sleep 0.01 & wait; done`)
	assert.FileExists(t, filepath.Join(s.dir, "cleaned"))
	hostDies(t, `trap '' TERM; sleep 60 3>lifeline &`)
}

func TestAStartupFileIsReadOnce(t *testing.T) {
	s := newSandpit(t)
	if !strings.HasSuffix(s.groups.shell, "bash") {
		t.Skip("no bash")
	}
	s.run(Command{Line: "echo 'echo read' >startup"})
	t.Setenv("BASH_ENV", filepath.Join(s.dir, "startup"))
	assert.Equal(t, "read\n", s.run(Command{Line: "true"}))
}
