//go:build unix

package search

import (
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWhatIsSwappedInAfterTheListingIsNeitherFollowedNorWaitedFor(t *testing.T) {
	outside := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(outside, "f"), []byte("needle"), 0o644))
	files := map[string]string{"link/f": "needle", "pipe/f": "needle", "a/link": "needle", "a/pipe": "needle", "a/same": "needle"}
	bothWays(t, files, func(t *testing.T, s *Searcher) {
		swap := func(name, target string) {
			path := filepath.Join(s.root.Name(), name)
			switch filepath.Base(name) {
			case "link":
				assert.NoError(t, os.RemoveAll(path))
				assert.NoError(t, os.Symlink(target, path))
			case "pipe":
				assert.NoError(t, os.RemoveAll(path))
				assert.NoError(t, syscall.Mkfifo(path, 0o644))
			}
		}
		open := s.open
		s.open = func(top *os.File, dir string) (folder, error) {
			swap(dir, outside)
			return open(top, dir)
		}
		s.spyOnFiles(func(path string) (io.Reader, error) {
			swap(path, filepath.Join(outside, "f"))
			return nil, nil
		})
		assert.Equal(t, []string{"a/same"}, paths(search(t, s, grep(t, "needle", Paths))))
	})
}

func TestATreeDeeperThanTheLongestPathIsSearched(t *testing.T) {
	deep := strings.Repeat(strings.Repeat("d", 200)+"/", 25) + "f"
	s := newSearcher(t, map[string]string{deep: "needle"})
	assert.Equal(t, []string{deep}, paths(search(t, s, grep(t, "needle", Paths))))
}

func TestIgnoreFilesAreNotReadThroughLinksOrFromPipes(t *testing.T) {
	outside := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(outside, "exclude"), []byte("*"), 0o644))
	bothWays(t, map[string]string{"a/f": "", "b/c/f": "", ".git/HEAD": "", "b/.git/info/x": ""}, func(t *testing.T, s *Searcher) {
		require.NoError(t, s.root.Symlink(outside, ".git/info"))
		require.NoError(t, s.root.Symlink(filepath.Join(outside, "exclude"), "a/.gitignore"))
		for _, pipe := range []string{"b/.gitignore", "b/.git/info/exclude"} {
			require.NoError(t, syscall.Mkfifo(filepath.Join(s.root.Name(), pipe), 0o644))
		}
		assert.Equal(t, []string{"a/f", "b/c/f"}, paths(search(t, s, Query{Path: ".", Keep: math.MaxInt})))
		assert.Equal(t, []string{"b/c/f"}, paths(search(t, s, Query{Path: "b/c", Keep: math.MaxInt})))
	})
}
