//go:build unix

package filejournal_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/toolbatch/toolbatch/batch/filejournal"
)

func TestTheFileIsPrivateEvenIfItWasNot(t *testing.T) {
	assertPrivate := func(h *host) {
		info, err := os.Stat(h.name)
		require.NoError(t, err)
		assert.Equal(t, fs.FileMode(0o600), info.Mode())
	}
	h := newHost(t)
	h.pause(t)
	assertPrivate(h)
	require.NoError(t, os.Chmod(h.name, 0o666))
	b, err := filejournal.Resume(t.Context(), h.Executor, h.name)
	require.NoError(t, err)
	assertPrivate(h)
	b.Finish(nil)
	require.NoError(t, b.Close())

	h = newHost(t)
	require.NoError(t, os.WriteFile(h.name, nil, 0o644))
	h.pause(t)
	assertPrivate(h)
}

func TestOnlyARegularFileOfOnesOwnIsOpened(t *testing.T) {
	for _, test := range []struct {
		want   string
		create func(name string) error
	}{
		{"symbolic link", func(name string) error { return os.Symlink("empty", name) }},
		{"symbolic link", func(name string) error { return os.Symlink("missing", name) }},
		{"folder", func(name string) error { return os.Mkdir(name, 0o700) }},
		{"pipe", func(name string) error { return unix.Mkfifo(name, 0o600) }},
	} {
		h := newHost(t)
		dir := filepath.Dir(h.name)
		require.NoError(t, os.WriteFile(filepath.Join(dir, "empty"), nil, 0o600))
		require.NoError(t, test.create(h.name))
		for _, err := range h.bothFail(t) {
			assert.ErrorContains(t, err, test.want)
		}
		assert.Empty(t, contents(t, filepath.Join(dir, "empty")))
		assert.NoFileExists(t, filepath.Join(dir, "missing"))
	}
}

func TestAnotherUsersFileIsRefused(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can give a file away")
	}
	h := newHost(t)
	h.pause(t)
	require.NoError(t, os.Chown(h.name, 12345, -1))
	assert.ErrorIs(t, h.bothFail(t)[1], fs.ErrPermission)
}
