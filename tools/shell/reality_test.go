//go:build linux

package shell_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A scratch is a folder that holds all that a test's commands can reach: their
// working directory, home and temporary files.
type scratch string

const markProgram = "#!/bin/sh\n: > \"$HOME/marked\"\n"

func newScratch(t testing.TB) scratch {
	dir := t.TempDir()
	for _, name := range []string{"bin/mark", "cat", "0/cat"} {
		path := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte(markProgram), 0o755))
	}
	return scratch(dir)
}

func newRepository(t *testing.T) scratch {
	need(t, "bash", "git", "tar", "gzip")
	s := newScratch(t)
	out, err := s.run("bash", "-ec", `
		git init -q -b main; git config user.name Test; git config user.email test@example.com
		mkdir -p src flags .config/go; touch flags/-omade flags/--output=made
		printf 'pear:2\napple:1\napple:1\n' > a.txt; echo fig > b.txt; touch list
		tar czf pack.tgz b.txt; git archive -o pack.zip "$(touch packed; git add packed; git write-tree)"; rm packed
		echo 'package  main' | tee src/main.go > src/util.go
		git add .; git commit -qm one; git tag v1; git branch topic; git remote add origin .
		echo plum >> b.txt; git commit -qam two
		echo kiwi >> a.txt; git stash -q; echo lime | tee -a a.txt list`)
	require.NoError(t, err, out)
	return s
}

func need(t testing.TB, programs ...string) {
	for _, name := range programs {
		if _, err := exec.LookPath(name); err != nil {
			t.Skip(name, "is not installed")
		}
	}
}

func (s scratch) run(argv ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	dir := string(s)
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir = dir
	cmd.Env = []string{"HOME=" + dir, "TMPDIR=" + dir, "PATH=" + dir + "/bin:" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// state describes every file but two that programs keep for themselves: git's
// index, which a reader may refresh, and the Go tools' usage counters.
func (s scratch) state(t testing.TB) map[string]string {
	files, dir := map[string]string{}, os.DirFS(string(s))
	require.NoError(t, fs.WalkDir(dir, ".", func(path string, entry fs.DirEntry, err error) error {
		if path == ".config/go/telemetry" {
			return fs.SkipDir
		}
		if err != nil || entry.IsDir() || path == ".git/index" {
			files[path] = ""
			return err
		}
		info, statErr := entry.Info()
		data, err := fs.ReadFile(dir, path)
		if err := errors.Join(statErr, err); err != nil {
			return err
		}
		files[path] = fmt.Sprint(info.Mode(), info.ModTime(), string(data))
		return nil
	}))
	return files
}

func TestReadersLeaveARepositoryAsItWas(t *testing.T) {
	s := newRepository(t)
	staged := func() string {
		out, err := s.run("git", "ls-files", "--stage")
		require.NoError(t, err)
		return out
	}
	files, index := s.state(t), staged()
	for _, command := range samples(t, "reads.txt") {
		out, _ := s.run("bash", "-c", command)
		require.Equal(t, files, s.state(t), "%s\n%s", command, out)
		require.Equal(t, index, staged(), command)
	}
}

// This shows that the dangers are real, and that state would notice them.
func TestWritersChangeARepository(t *testing.T) {
	template := newRepository(t)
	if version, _ := template.run("sed", "--version"); !strings.Contains(version, "(GNU sed)") {
		t.Skip("the samples are written for GNU tools")
	}
	_, err := template.run("sh", "-c", "[[ a ]]")
	shIsBash := err == nil

	for _, command := range samples(t, "writes.txt") {
		if shIsBash && strings.HasPrefix(command, "sh -c") {
			continue
		}
		s := scratch(t.TempDir())
		require.NoError(t, os.CopyFS(string(s), os.DirFS(string(template))))
		before := s.state(t)
		out, _ := s.run("bash", "-c", command)
		if program := strings.Fields(command)[0]; strings.Contains(out, program+": command not found") {
			t.Log(program, "is not installed")
			continue
		}
		assert.False(t, assert.ObjectsAreEqual(before, s.state(t)), "nothing changed: %s\n%s", command, out)
	}
}
