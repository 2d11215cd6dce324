//go:build unix

package tools_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/tools"
)

var saveScale = flag.Int("savescale", 1, "multiplies the rounds of the tests that save beside other processes")

// asChild returns a command that runs the calling test again, with role.
func asChild(t *testing.T, role ...string) *exec.Cmd {
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$", "-savescale", strconv.Itoa(*saveScale))
	child.Env = append(os.Environ(), "TOOLBATCH_ROLE="+strings.Join(role, "\n"))
	return child
}

// childRole returns the role that asChild gave this process, or nil.
func childRole() []string {
	if role := os.Getenv("TOOLBATCH_ROLE"); role != "" {
		return strings.Split(role, "\n")
	}
	return nil
}

// workspaceAt returns an agent, with a set of its own, for a folder that exists.
func workspaceAt(t *testing.T, dir string, opts *tools.Options) *workspace {
	set, err := tools.Open(dir, opts)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, set.Close()) })
	return workspace{TB: t, dir: dir, set: set}.agent(func(*batch.Options) {})
}

// countUp makes each edit depend on the one before, so that none can be lost unseen.
func countUp(w *workspace, name, counter string, rounds int) {
	for i := range rounds {
		if !assert.NoError(w, w.do(editOf(name, fmt.Sprintf("%s=%d;", counter, i), fmt.Sprintf("%s=%d;", counter, i+1))).Err) {
			return
		}
	}
}

func TestNoEditIsLostBetweenProcesses(t *testing.T) {
	rounds := 60 * *saveScale
	if role := childRole(); role != nil {
		countUp(workspaceAt(t, role[0], nil), role[1], role[2], rounds)
		return
	}
	const start = "a=0;\nuntouched\nb=0;\n"
	one, two := newWorkspace(t, tree{"plain": start, "linked": start}, nil), newWorkspace(t, nil, nil)
	require.NoError(t, os.Link(one.path("linked"), two.path("linked")))
	want := fmt.Sprintf("a=%d;\nuntouched\nb=%[1]d;\n", rounds)
	for name, dirs := range map[string][]string{"plain": {one.dir, one.dir}, "linked": {one.dir, two.dir}} {
		var children sync.WaitGroup
		for i, counter := range []string{"a", "b"} {
			children.Go(func() {
				out, err := asChild(t, dirs[i], name, counter).CombinedOutput()
				assert.NoError(t, err, "%s", out)
			})
		}
		children.Wait()
		assert.Equal(t, want, one.get(name))
	}
	assert.Len(t, one.files(), 2)
}

func TestNoEditIsLostAcrossAHardLinkIntoAnotherRoot(t *testing.T) {
	rounds := 40 * *saveScale
	one, two := newWorkspace(t, tree{"f": "a=0;\nuntouched\nb=0;\n"}, nil), newWorkspace(t, nil, nil)
	require.NoError(t, os.Link(one.path("f"), two.path("f")))
	var agents sync.WaitGroup
	agents.Go(func() { countUp(one, "f", "a", rounds) })
	agents.Go(func() { countUp(two, "f", "b", rounds) })
	agents.Wait()
	assert.Equal(t, fmt.Sprintf("a=%d;\nuntouched\nb=%[1]d;\n", rounds), one.get("f"))
}

func TestPatchesOfTheSameFilesInOppositeOrdersLoseNothing(t *testing.T) {
	rounds := 30 * *saveScale
	if role := childRole(); role != nil {
		w := workspaceAt(t, role[0], patching)
		for i := range rounds {
			hunk := fmt.Sprintf("\n-%s=%d\n+%[1]s=%[3]d", role[1], i, i+1)
			w.succeeds(patchOf("*** Update File: "+role[1]+hunk, "*** Update File: "+role[2]+hunk))
		}
		return
	}
	w := newWorkspace(t, tree{"a": "a=0\nb=0\n", "b": "a=0\nb=0\n"}, nil)
	var children sync.WaitGroup
	for first, second := range map[string]string{"a": "b", "b": "a"} {
		children.Go(func() {
			out, err := asChild(t, w.dir, first, second).CombinedOutput()
			assert.NoError(t, err, "%s", out)
		})
	}
	children.Wait()
	want := fmt.Sprintf("a=%d\nb=%[1]d\n", rounds)
	assert.Equal(t, tree{"a": want, "b": want}, w.files())
}

func TestAStoppedProcessHoldsUpOnlyTheFileThatItLocked(t *testing.T) {
	if role := childRole(); role != nil {
		f, err := os.Open(role[0])
		require.NoError(t, err)
		defer f.Close()
		require.NoError(t, syscall.Flock(int(f.Fd()), syscall.LOCK_EX))
		fmt.Println()
		require.NoError(t, syscall.Kill(os.Getpid(), syscall.SIGSTOP))
		time.Sleep(time.Minute) // the signal may be handled by another thread
		return
	}
	w := newWorkspace(t, tree{"f": "old", "other": "old"}, nil)
	child := asChild(t, w.path("f"))
	out, err := child.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, child.Start())
	defer func() { _ = child.Process.Kill() }()
	_, _ = out.Read(make([]byte, 1))
	w.succeeds(editOf("other", "old", "new"))
	w.succeeds(readOf("f"))
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	require.ErrorIs(t, w.exec.Run(ctx, []batch.Call{editOf("f", "old", "lost")})[0].Err, context.DeadlineExceeded)
	require.NoError(t, child.Process.Kill())
	_ = child.Wait()
	w.succeeds(editOf("f", "old", "new"))
}

// besideEdits runs commands while another agent edits f, and returns the number of edits.
func besideEdits(t *testing.T, w *workspace, rounds int, command func(round int) string) (edits int) {
	var editor sync.WaitGroup
	defer editor.Wait()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	other := w.agent(func(*batch.Options) {})
	var failure error
	editor.Go(func() {
		for failure == nil && ctx.Err() == nil {
			failure = other.do(editOf("f", fmt.Sprintf("a=%d;", edits), fmt.Sprintf("a=%d;", edits+1))).Err
			edits++
		}
	})
	for round := range rounds {
		start := time.Now()
		err := w.do(callOf("Bash", "command", command(round))).Err
		if time.Since(start) > time.Second {
			t.Skip("the machine is so busy that a command outlasted its lock")
		}
		require.NoError(t, err)
	}
	stop()
	editor.Wait()
	require.NoError(t, failure)
	t.Logf("%d commands beside %d edits", rounds, edits)
	return edits
}

func TestSedBesideAnEditLosesNothing(t *testing.T) {
	w := newWorkspace(t, tree{"f": "a=0;\nb=0;\n"}, &tools.Options{Bash: true})
	rounds := 15 * *saveScale
	edits := besideEdits(t, w, rounds, func(i int) string { return fmt.Sprintf("sed -i.bak 's/b=%d;/b=%d;/' f", i, i+1) })
	assert.Equal(t, fmt.Sprintf("a=%d;\nb=%d;\n", edits, rounds), w.get("f"))
}

func TestGitBesideAnEditStagesNoTemporaryFile(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip(err)
	}
	w := newWorkspace(t, tree{"f": "a=0;\n"}, &tools.Options{Bash: true})
	w.succeeds(callOf("Bash", "command", "git init -q"))
	besideEdits(t, w, 15**saveScale, func(int) string { return `git add -A && test "$(git ls-files)" = f` })
}

func TestOfTwoProcessesThatCreateAFileOneIsRefused(t *testing.T) {
	rounds := 100 * *saveScale
	if role := childRole(); role != nil {
		w := workspaceAt(t, role[0], nil)
		for i := range rounds {
			if name := fmt.Sprintf("d%d/f", i); w.do(writeOf(name, role[1])).Err == nil {
				fmt.Printf("%s=%s\n", name, role[1])
			}
		}
		return
	}
	w := newWorkspace(t, nil, nil)
	var children sync.WaitGroup
	var outputs [2][]byte
	for i := range outputs {
		children.Go(func() { outputs[i], _ = asChild(t, w.dir, strconv.Itoa(i)).Output() })
	}
	children.Wait()
	created := 0
	for line := range strings.Lines(string(outputs[0]) + string(outputs[1])) {
		if name, content, ok := strings.Cut(strings.TrimSpace(line), "="); ok {
			created++
			require.Equal(t, content, w.get(name))
		}
	}
	assert.Equal(t, rounds, created)
}

func TestAKilledSaveOfAHardLinkedFileIsUndoneByTheNextRead(t *testing.T) {
	if role := childRole(); role != nil {
		// The new first line shifts every byte after it.
		workspaceAt(t, role[0], nil).succeeds(editOf("f", "first", "a longer first"))
		return
	}
	before := "first\n" + strings.Repeat("0123456789abcdef\n", 8<<20/17)
	after := "a longer " + before
	one, two := newWorkspace(t, tree{"f": ""}, nil), newWorkspace(t, nil, nil)
	require.NoError(t, os.Link(one.path("f"), two.path("f")))
	f, err := os.Open(one.path("f"))
	require.NoError(t, err)
	defer f.Close()
	rounds, torn := 2**saveScale, 0
	for round := range rounds {
		one.put("f", before)
		killWhen(t, asChild(t, one.dir), func() bool {
			first := []byte("f")
			_, _ = f.ReadAt(first, 0)
			return first[0] != 'f'
		})
		want := one.get("f")
		if want != after {
			want = before
			torn++
		}
		[]*workspace{one, two}[round%2].succeeds(readOf("f", "limit", 1))
		require.True(t, one.get("f") == want)
		require.Len(t, one.files(), 1)
	}
	t.Logf("%d of %d kills tore the file", torn, rounds)
}

func TestWhatKilledSavesLeaveIsClearedAway(t *testing.T) {
	content := strings.Repeat("some text\n", 20_000)
	if role := childRole(); role != nil {
		w := workspaceAt(t, role[0], nil)
		w.put("f", "a=0;\n"+content)
		fmt.Println()
		countUp(w, "f", "a", 10_000)
		return
	}
	rounds, left := 2**saveScale, 0
	for round := range rounds {
		w := newWorkspace(t, tree{"other": "old"}, nil)
		child := asChild(t, w.dir)
		out, err := child.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, child.Start())
		_, _ = out.Read(make([]byte, 1))
		// Every other kill waits for a temporary file, which exists only briefly.
		for tries := 0; round%2 == 0 && tries < 20_000; tries++ {
			if found, _ := filepath.Glob(w.path(".toolbatch-*")); found != nil {
				break
			}
		}
		require.NoError(t, child.Process.Kill())
		_ = child.Wait()
		left += len(w.files()) - 2
		w.put(".toolbatch-LEFT.tmp", content) // as if the kill had hit that moment
		assert.NotContains(t, w.succeeds(callOf("Glob", "pattern", "**")), "toolbatch")
		assert.NotContains(t, w.succeeds(callOf("Grep", "pattern", "some text")), "toolbatch")
		w.succeeds(editOf("other", "old", "new"))
		for name, content := range w.files() {
			// An empty draft is kept for a minute, as its process may be about to lock it.
			assert.True(t, name == "f" || name == "other" || content == "", name)
		}
	}
	t.Logf("%d kills left %d temporary files", rounds, left)
}

func TestASavedScriptRunsWhileOthersStartCommands(t *testing.T) {
	w := newWorkspace(t, tree{"plain": "#!/bin/sh\n# a=0;\n", "linked": "#!/bin/sh\n# a=0;\n"}, nil)
	require.NoError(t, os.Link(w.path("linked"), w.path("twin")))
	var others sync.WaitGroup
	defer others.Wait()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	for range 4 {
		others.Go(func() {
			for ctx.Err() == nil {
				_ = exec.Command("true").Run()
			}
		})
	}
	// The script is run directly: a shell in between would hide most failures by its delay.
	run := func(name string) {
		require.NoError(t, os.Chmod(w.path(name), 0o755))
		require.NoError(t, exec.Command(w.path(name)).Run())
	}
	for i := range 15 * *saveScale {
		for _, name := range []string{"plain", "linked"} {
			w.succeeds(editOf(name, fmt.Sprintf("a=%d;", i), fmt.Sprintf("a=%d;", i+1)))
			run(name)
			w.fails(editOf(name, "absent", "x"), "not found")
			run(name)
		}
		name := fmt.Sprint("new", i)
		w.succeeds(writeOf(name, "#!/bin/sh\n"))
		run(name)
	}
}

func TestAKilledPatchIsWholeOrAbsentForTheNextCall(t *testing.T) {
	const count = 40
	before, sections := tree{}, []string{}
	for i := range count {
		before[strconv.Itoa(i)] = "old\n"
		sections = append(sections, fmt.Sprintf("*** Update File: %d\n-old\n+new", i))
	}
	if role := childRole(); role != nil {
		workspaceAt(t, role[0], patching).succeeds(patchOf(sections...))
		return
	}
	rounds, torn := 2**saveScale, 0
	for range rounds {
		w := newWorkspace(t, before, nil)
		killWhen(t, asChild(t, w.dir), func() bool { return w.get("0") == "new\n" })
		want := count
		if w.get(strconv.Itoa(count-1)) == "old\n" {
			want = 0
			torn++
		}
		assert.Len(t, w.do(callOf("Grep", "pattern", "new")).Output.Value.(tools.Details).Paths, want)
	}
	t.Logf("%d of %d kills left half a patch", torn, rounds)
}

// killWhen starts child, and returns once it has ended by itself or been killed at the moment given.
func killWhen(t *testing.T, child *exec.Cmd, now func() bool) {
	require.NoError(t, child.Start())
	running, ended := context.WithCancel(t.Context())
	go func() {
		_ = child.Wait()
		ended()
	}()
	for running.Err() == nil && !now() {
		runtime.Gosched()
	}
	_ = child.Process.Kill()
	<-running.Done()
}
