//go:build unix

package filelock

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNothingIsOpenToOtherUsers(t *testing.T) {
	l := open(t, t.TempDir())
	hold(t, l, "a")
	paths, err := filepath.Glob(filepath.Join(l.dir, "*"))
	require.NoError(t, err)
	require.Len(t, paths, 2)
	for _, path := range append(paths, l.dir) {
		info, err := os.Stat(path)
		require.NoError(t, err)
		assert.Equal(t, fs.FileMode(0), info.Mode().Perm()&0o077, path)
	}
}

func TestFolderThatOthersControlIsRefused(t *testing.T) {
	refused := func(t *testing.T, want string, prepare func(dir string) error) {
		parent := t.TempDir()
		dir := filepath.Join(parent, folderName())
		require.NoError(t, os.Mkdir(dir, 0o700))
		require.NoError(t, prepare(dir))
		_, err := Open(parent)
		require.ErrorContains(t, err, want)
	}
	t.Run("mode", func(t *testing.T) {
		refused(t, "open to other users", func(dir string) error { return os.Chmod(dir, 0o750) })
	})
	t.Run("link", func(t *testing.T) {
		refused(t, "not a folder", func(dir string) error {
			require.NoError(t, os.Rename(dir, dir+".real"))
			return os.Symlink(dir+".real", dir)
		})
	})
	t.Run("owner", func(t *testing.T) {
		if os.Geteuid() != 0 {
			t.Skip("only root can give a folder away")
		}
		refused(t, "belongs to another user", func(dir string) error { return os.Chown(dir, 12345, -1) })
	})
}
