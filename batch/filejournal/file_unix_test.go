//go:build unix

package filejournal

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAFileThatWasRemovedBetweenOpenAndLockIsNotClaimed(t *testing.T) {
	name := filepath.Join(t.TempDir(), "journal")
	f, err := open(name, true)
	require.NoError(t, err)
	defer f.close(false)
	require.NoError(t, os.Remove(name))
	assert.ErrorIs(t, f.claim(true), fs.ErrNotExist)
	require.NoError(t, os.WriteFile(name, nil, 0o600))
	assert.ErrorIs(t, f.claim(true), ErrBusy)
	assert.Error(t, f.close(true))
	assert.FileExists(t, name)
}

func TestSyncReachesTheFolderOnceAndTheFileAlways(t *testing.T) {
	f, err := open(filepath.Join(t.TempDir(), "journal"), true)
	require.NoError(t, err)
	require.NoError(t, f.folder.Close())
	assert.ErrorIs(t, f.Sync(), fs.ErrClosed)
	f.folder, err = os.OpenRoot(t.TempDir())
	require.NoError(t, err)
	require.NoError(t, f.Sync())
	require.NoError(t, f.folder.Close())
	assert.NoError(t, f.Sync())
	require.NoError(t, f.handle.Close())
	assert.ErrorIs(t, f.Sync(), fs.ErrClosed)
}
