//go:build unix

package tools_test

import (
	"context"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/tools"
)

func bashOf(command string, more ...any) batch.Call {
	return callOf("Bash", append(more, "command", command)...)
}

func newShell(t *testing.T) *workspace { return newWorkspace(t, nil, &tools.Options{Bash: true}) }

// lifeline makes a pipe of that name, for a command's processes to hold open. The
// channels are closed when the first has opened it, and when the last is gone.
func (w *workspace) lifeline() (started, gone chan struct{}) {
	require.NoError(w, syscall.Mkfifo(w.path("lifeline"), 0o600))
	started, gone = make(chan struct{}), make(chan struct{})
	go func() {
		defer close(gone)
		f, err := os.Open(w.path("lifeline"))
		close(started)
		if assert.NoError(w, err) {
			_, _ = io.Copy(io.Discard, f)
			f.Close()
		}
	}()
	return started, gone
}

func awaitExit(t *testing.T, gone <-chan struct{}) {
	select {
	case <-gone:
	case <-time.After(20 * time.Second):
		t.Fatal("a process of the command is still running")
	}
}

func TestBashReportsTheExitStatusWithTheOutput(t *testing.T) {
	w := newShell(t)
	result := w.do(bashOf("echo out; echo err >&2; exit 3", "description", "Fail"))
	assert.Regexp(t, `^out\nerr\n+exit status 3$`, result.Text())
	var exit *exec.ExitError
	assert.ErrorAs(t, result.Err, &exit)
	assert.Equal(t, "[No output. Exit status 0.]", w.succeeds(bashOf("true")))
	w.fails(bashOf("kill -9 $$"), "killed")
	w.fails(bashOf("a\x00"), "NUL")
	w.fails(bashOf(": "+strings.Repeat("x", 4<<20)), "Write it to a file")
}

func TestBashStartsInTheRootWithNoInput(t *testing.T) {
	w := newShell(t)
	t.Setenv("GIT_OPTIONAL_LOCKS", "1")
	assert.Equal(t, w.dir+" 0\n", w.succeeds(bashOf(`cat; read line || echo "$(pwd -P) $GIT_OPTIONAL_LOCKS"`)))
}

func TestBashKeepsBothEndsOfLongOutput(t *testing.T) {
	text := newShell(t).succeeds(bashOf("echo first; yes é | head -n 3000000; echo last"))
	assert.True(t, strings.HasPrefix(text, "first\né\n") && strings.HasSuffix(text, "é\nlast\n") && utf8.ValidString(text))
	assert.Regexp(t, `\n\[89\d{5} bytes of output were cut`, text)
	assert.NotContains(t, text, "\uFFFD")
	assert.Less(t, len(text), 33<<10)
}

func TestBashKillsItsWholeGroup(t *testing.T) {
	for how, want := range map[string]error{"timeout": context.DeadlineExceeded, "cancel": context.Canceled, "close": tools.ErrClosed} {
		t.Run(how, func(t *testing.T) {
			w := newShell(t)
			started, gone := w.lifeline()
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			timeout := 0
			if how == "timeout" {
				timeout = 1000
			}
			b := w.exec.Begin(ctx)
			b.Add(bashOf("echo begun; trap '' TERM; sleep 999 3>lifeline | cat", "timeout", timeout))
			go b.Finish(nil)
			<-started
			switch how {
			case "cancel":
				cancel()
			case "close":
				require.NoError(t, w.set.Close())
			}
			result := b.Finish(nil)[0]
			assert.ErrorIs(t, result.Err, want)
			assert.Equal(t, "begun\n", result.Output.Text)
			awaitExit(t, gone)
		})
	}
}

func TestABackgroundProcessHoldsNoCallAndEndsWithTheSet(t *testing.T) {
	w := newShell(t)
	_, gone := w.lifeline()
	assert.Contains(t, w.succeeds(bashOf("exec 3>lifeline; sleep 999 &")), "A background process is still running")
	select {
	case <-gone:
		t.Fatal("the process ended with its call")
	default:
	}
	require.NoError(t, w.set.Close())
	awaitExit(t, gone)
}

func TestOnlyReadOnlyCommandsAreReads(t *testing.T) {
	steps := newShell(t).exec.Plan(t.Context(), []batch.Call{bashOf("ls"), bashOf("touch f")})
	assert.Equal(t, batch.KindRead, steps[0].Access.Kind)
	assert.Equal(t, batch.KindBarrier, steps[1].Access.Kind)
}
