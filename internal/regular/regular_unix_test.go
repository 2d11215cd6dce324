//go:build unix

package regular_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/internal/regular"
)

func TestOnlyARegularFileIsOpened(t *testing.T) {
	dir := t.TempDir()
	root, err := os.OpenRoot(dir)
	require.NoError(t, err)
	defer root.Close()
	require.NoError(t, root.WriteFile("file", []byte("abc"), 0o600))
	require.NoError(t, root.Symlink("file", "link"))
	require.NoError(t, syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600))

	file, info, err := regular.Open(root, "file", os.O_RDONLY)
	require.NoError(t, err)
	assert.EqualValues(t, 3, info.Size())
	assert.NoError(t, file.Close())

	for name, want := range map[string]error{
		".": regular.ErrFolder, "link": regular.ErrLink, "pipe": regular.ErrSpecial, "missing": fs.ErrNotExist,
	} {
		_, _, err := regular.Open(root, name, os.O_RDONLY)
		assert.ErrorIs(t, err, want, name)
	}
	_, _, err = regular.OpenListed(root, "pipe", os.O_RDONLY)
	assert.ErrorIs(t, err, regular.ErrSpecial)
}

func TestNothingOutsideTheRootIsOpened(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "secret"), nil, 0o600))
	require.NoError(t, os.Mkdir(filepath.Join(dir, "root"), 0o700))
	root, err := os.OpenRoot(filepath.Join(dir, "root"))
	require.NoError(t, err)
	defer root.Close()
	require.NoError(t, root.Symlink("..", "up"))
	for _, name := range []string{"../secret", "up/secret"} {
		_, _, err := regular.Open(root, name, os.O_RDONLY)
		assert.ErrorContains(t, err, "escapes", name)
	}
}
