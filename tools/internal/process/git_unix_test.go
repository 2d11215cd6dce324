//go:build unix

package process

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func newRepository(tb testing.TB) *sandpit {
	if _, err := exec.LookPath("git"); err != nil {
		tb.Skip("no git")
	}
	tb.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	tb.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	s := newSandpit(tb)
	s.run(Command{Line: `git init -q && git config user.name Me && git config user.email me@example.com &&
		mkdir 'sub dir' && echo a | tee changed touched >'sub dir/f' && git add . && git commit -qm first`})
	return s
}

func TestReadOnlyGitLeavesTheIndexAloneAndPrintsTheSame(t *testing.T) {
	s, temp := newRepository(t), t.TempDir()
	t.Setenv("TMPDIR", temp)
	s.run(Command{Line: "git worktree add -q --detach linked && echo b >changed"})
	for _, line := range []string{
		"git diff", "git diff --name-only HEAD", "git diff --quiet touched; echo $?", "git diff --exit-code -s; echo $?", "git describe --always --dirty",
		"cd 'sub dir' && git --no-pager -c color.ui=never diff --raw", "cd / && git -C \"$OLDPWD\" diff --stat", "git -C linked diff --name-only",
		"echo touched changed | xargs git diff", "git diff --no-index changed touched; git diff --bad 2>&1 | head -n 1; git log --oneline -- diff",
	} {
		// A file whose time differs from that in the index makes git refresh the index.
		const indexes = "cat .git/index .git/worktrees/linked/index | cksum"
		before := s.run(Command{Line: "cp touched t && mv t touched && cp touched t && mv t linked/touched && touch -t 200001010000 touched linked/touched && " + indexes})
		got := s.run(Command{Line: line, ReadOnly: true})
		assert.Equal(t, before, s.run(Command{Line: indexes}), line)
		assert.Equal(t, s.run(Command{Line: line}), got, line)
		s.run(Command{Line: "touch -t 200101010000 touched linked/touched && git update-index -q --refresh; git -C linked update-index -q --refresh"})
	}
	left, err := os.ReadDir(temp)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestAStoppedCommitLeavesNoLock(t *testing.T) {
	s := newRepository(t)
	s.run(Command{Line: `echo b >changed && mkdir -p .git/hooks && cd .git/hooks && printf '#!/bin/sh\nexec sleep 60 3>lifeline\n' >pre-commit && chmod +x pre-commit`})
	var p *Process
	awaitEnd := s.lifeline(func() { p = s.start(Command{Line: "git commit -am second"}) })
	lock := filepath.Join(s.dir, ".git", "index.lock")
	require.FileExists(t, lock)
	p.Stop()
	awaitEnd()
	assert.NoFileExists(t, lock)
}

func TestGitWaitsForNoEditorOrPassword(t *testing.T) {
	const waits = "sleep 60; :"
	for _, name := range []string{"EDITOR", "VISUAL", "GIT_EDITOR", "GIT_SEQUENCE_EDITOR"} {
		t.Setenv(name, waits)
	}
	s := newRepository(t)
	s.run(Command{Line: `printf '#!/bin/sh\nsleep 60\n' >ask && chmod +x ask && git config core.askPass "$PWD/ask" && git config sequence.editor ./ask`})
	t.Setenv("SSH_ASKPASS", filepath.Join(s.dir, "ask"))
	s.run(Command{Line: "git commit -q --amend && git rebase -qi --root"})
	assert.Contains(t, s.run(Command{Line: "! echo url=https://example.com | git credential fill"}), "terminal prompts disabled")
}

func TestACommandMayChooseItsOwnEditor(t *testing.T) {
	s := newRepository(t)
	for _, line := range []string{
		`git -c core.editor='echo chosen' commit --amend`, `git -c sequence.editor='echo chosen' rebase -i --root`,
		`GIT_EDITOR='echo chosen' git rebase -i --root`, `GIT_SEQUENCE_EDITOR='echo chosen' git rebase -i --root`,
	} {
		assert.Contains(t, s.run(Command{Line: line}), "chosen", line)
	}
}
