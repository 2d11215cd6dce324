//go:build unix

package tools_test

import (
	"context"
	"encoding/json"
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

func newShell(tb testing.TB) *workspace { return newWorkspace(tb, nil, &tools.Options{Bash: true}) }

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
	assert.Equal(t, tools.Exit{Code: 3}, result.Output.Value)
	assert.Equal(t, tools.Exit{Code: 137}, w.fails(bashOf("kill -9 $$"), "killed").Output.Value)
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
			assert.Equal(t, tools.Exit{Code: 137, TimedOut: how == "timeout"}, result.Output.Value)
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
	w := newShell(t)
	for _, step := range w.exec.Plan(t.Context(), []batch.Call{
		bashOf("ls"), bashOf("git diff", "workdir", "new", "dangerouslyDisableSandbox", true, "run_in_background", "false"),
	}) {
		assert.Equal(t, batch.KindRead, step.Access.Kind)
	}
	for why, call := range map[string]batch.Call{
		"touch": bashOf("touch f"), "run_in_background": bashOf("ls", "run_in_background", true), "index": bashOf("/usr/bin/git diff"),
		"lock": bashOf("git diff --submodule=diff"),
	} {
		access := w.exec.Plan(t.Context(), []batch.Call{call})[0].Access
		assert.Equal(t, batch.KindBarrier, access.Kind)
		assert.True(t, access.Search)
		assert.Contains(t, access.Why, why)
	}
}

func TestBashCanKeepTheStreamsApart(t *testing.T) {
	result := newShell(t).fails(bashOf("echo err >&2; echo out; exit 2", "separate_stderr", true), "exit status 2")
	assert.Equal(t, "out\nerr\n", result.Output.Text)
	value, err := json.Marshal(result.Output.Value)
	require.NoError(t, err)
	assert.JSONEq(t, `{"exit_code": 2, "timed_out": false, "stdout": "out\n", "stderr": "err\n"}`, string(value))
}

func TestWorkdirIsConfinedAndMayBeNew(t *testing.T) {
	w := newShell(t)
	results := w.exec.Run(t.Context(), []batch.Call{writeOf("new/f", ""), bashOf("pwd", "workdir", "new")})
	assert.Equal(t, w.path("new")+"\n", results[1].Text())
	require.NoError(t, os.Symlink("..", w.path("up")))
	for workdir, message := range map[string]string{"..": "outside", "up": "outside", "new/f": "not a folder", "gone": "does not exist"} {
		w.fails(bashOf("true", "workdir", workdir), message)
	}
}

func TestACommandThatOnlyChangesFolderGetsANote(t *testing.T) {
	w := newShell(t)
	w.put("a & b/f", "")
	for _, command := range []string{`cd "a & b"`, `cd a*/ && pwd`, `cd "$(dirname "$PWD")" || exit`} {
		assert.Contains(t, w.succeeds(bashOf(command)), "give it workdir", command)
	}
	assert.Equal(t, "f\n", w.succeeds(bashOf("cd a*/ && ls")))
}

func TestSecretsAreWithheldUnlessPassed(t *testing.T) {
	t.Setenv("ANTHROPIC_API_KEY", "one")
	t.Setenv("GITHUB_TOKEN", "two")
	t.Setenv("EDITOR", "vim")
	t.Setenv("odd.name", "kept")
	show := func(opts tools.Options) string {
		opts.Bash = true
		return newWorkspace(t, nil, &opts).succeeds(bashOf(`echo "$ANTHROPIC_API_KEY,$GITHUB_TOKEN,$EDITOR,$(printenv odd.name)"`))
	}
	assert.Equal(t, ",,true,kept\n", show(tools.Options{}))
	assert.Equal(t, ",two,vim,kept\n", show(tools.Options{PassEnv: []string{"GITHUB_TOKEN", "EDITOR"}}))
	assert.Equal(t, "own,,true,\n", show(tools.Options{Env: []string{"ANTHROPIC_API_KEY=own"}}))
	assert.Equal(t, ",,true,\n", show(tools.Options{Env: []string{}}))
}

func TestOutputIsShownWhileTheCommandRuns(t *testing.T) {
	w := newShell(t)
	var live strings.Builder
	w = w.agent(func(opts *batch.Options) {
		opts.OnEvent = func(event batch.Event) {
			if event.Type == batch.EventProgress {
				live.WriteString(event.Text)
				assert.NoError(t, os.WriteFile(w.path("seen"), nil, 0o600))
			}
		}
	})
	text := w.succeeds(bashOf(`printf '\033[1mone\033[m\n'; until [ -e seen ]; do sleep 0.01; done; echo two`, "timeout", 20_000))
	assert.Equal(t, "one\ntwo\n", text)
	assert.Equal(t, text, live.String())
}

func TestAnExitSaysWhatInTheTextIsNotOutput(t *testing.T) {
	w := newShell(t)
	assert.Equal(t, tools.Exit{}, w.do(bashOf("echo [mine]")).Output.Value)
	assert.Equal(t, tools.Exit{Note: "[No output. Exit status 0.]"}, w.do(bashOf("true")).Output.Value)
	assert.Equal(t, tools.Exit{Partial: true}, w.do(bashOf("seq 20000")).Output.Value)
	out := w.do(bashOf(`printf '1%%\r2%%\n'`)).Output
	assert.Equal(t, tools.Exit{Partial: true, Note: strings.TrimPrefix(out.Text, "2%\n")}, out.Value)
}
