package search

import (
	"context"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/iotest"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/tools/internal/search/glob"
)

// A gate holds up every worker that opens a file, until it is opened.
type gate struct {
	open  chan struct{}
	reads atomic.Int64
}

func newGate(t *testing.T, s *Searcher) *gate {
	// With many workers, few jobs would be left waiting.
	before := runtime.GOMAXPROCS(2)
	t.Cleanup(func() { runtime.GOMAXPROCS(before) })
	g := &gate{open: make(chan struct{})}
	s.spyOnFiles(func(string) (io.Reader, error) {
		g.reads.Add(1)
		<-g.open
		return nil, nil
	})
	return g
}

// start begins a search, lets it run until it blocks, and returns a way to get its outcome.
func start(ctx context.Context, s *Searcher, q Query) func() (*Result, error) {
	outcome := sync.OnceValues(func() (*Result, error) { return s.Search(ctx, q) })
	done := make(chan struct{})
	go func() {
		defer close(done)
		_, _ = outcome()
	}()
	synctest.Wait()
	return func() (*Result, error) { <-done; return outcome() }
}

func TestSearchesThatRunTogetherReadMostFilesOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		files := manyFiles(40, 5)
		s := newSearcher(t, files)
		g := newGate(t, s)
		var outcomes []func() (*Result, error)
		for range 4 {
			outcomes = append(outcomes, start(t.Context(), s, grep(t, "needle", Counts)))
		}
		close(g.open)
		for _, outcome := range outcomes {
			result, err := outcome()
			require.NoError(t, err)
			assert.Equal(t, len(files), result.TotalCount)
		}
		assert.Less(t, int(g.reads.Load()), len(files)*3/2)
		assert.Empty(t, s.waiting)
	})
}

func TestALateSearchSeesAllThatChangedBeforeItBegan(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSearcher(t, manyFiles(8, 60))
		g := newGate(t, s)
		early := start(t.Context(), s, grep(t, "needle", Paths))

		require.NoError(t, s.root.Rename("d1", "old"))
		require.NoError(t, s.root.WriteFile(".gitignore", []byte("old\ne3\n"), 0o644))
		want := []string{"d0/e0/f0", "d0/e1/new", "d0/e2/f2", "d1/e7/f7"}
		for _, name := range append(want, "d0/e3/f3") {
			require.NoError(t, s.root.MkdirAll(name[:5], 0o755))
			require.NoError(t, s.root.WriteFile(name, []byte("changed"), 0o644))
		}
		late := start(t.Context(), s, grep(t, "changed|needle15$", Paths))
		close(g.open)

		result, err := late()
		require.NoError(t, err)
		assert.Equal(t, want, paths(result))
		_, err = early()
		assert.NoError(t, err)
	})
}

func TestCancellingOneSearchLeavesTheOthersWhole(t *testing.T) {
	for cancelled := range 2 {
		synctest.Test(t, func(t *testing.T) {
			files := manyFiles(20, 3)
			s := newSearcher(t, files)
			g := newGate(t, s)
			ctx, cancel := context.WithCancel(t.Context())
			contexts := []context.Context{t.Context(), t.Context()}
			contexts[cancelled] = ctx
			outcomes := []func() (*Result, error){
				start(contexts[0], s, grep(t, "needle", Paths)),
				start(contexts[1], s, grep(t, "needle", Paths)),
			}
			cancel()
			_, err := outcomes[cancelled]() // while its workers are still stuck
			assert.ErrorIs(t, err, context.Canceled)

			close(g.open)
			result, err := outcomes[1-cancelled]()
			require.NoError(t, err)
			assert.Len(t, result.Files, len(files))
			synctest.Wait()
			assert.Empty(t, s.waiting)
		})
	}
}

func TestSharingChangesNoResult(t *testing.T) {
	files := manyFiles(12, 30)
	files[".gitignore"], files["d1/.gitignore"] = "d2\nf*7\n", "!f*77\n"
	s := newSearcher(t, files)
	var queries []Query
	for i := range 24 {
		q := grep(t, fmt.Sprint("needle", i%10), Detail(i%3))
		q.Path, q.Keep = []string{".", "d1", "d2", "."}[i%4], 50*i
		switch i % 5 {
		case 0:
			q.Include, _ = glob.Compile("**/e[15]/*")
		case 1:
			q.Exclude, _ = glob.Compile("**/e4")
		case 2:
			q.Regexp = nil
		}
		queries = append(queries, q)
	}
	var alone []*Result
	for _, q := range queries {
		alone = append(alone, search(t, s, q))
	}
	descriptors, _ := os.ReadDir("/proc/self/fd")
	for range 5 {
		var wg sync.WaitGroup
		for i, q := range queries {
			wg.Go(func() {
				result, err := s.Search(t.Context(), q)
				assert.NoError(t, err)
				assert.Equal(t, alone[i], result)
			})
		}
		wg.Wait()
	}
	left, _ := os.ReadDir("/proc/self/fd")
	assert.Len(t, left, len(descriptors))
}

func TestAPanicInOneSearchLeavesTheOthersWhole(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		files := manyFiles(20, 3)
		s := newSearcher(t, files)
		g := newGate(t, s)
		broken := grep(t, `needle\d+$`, Counts)
		broken.Regexp.plain = nil
		sound, failing := start(t.Context(), s, grep(t, "needle", Counts)), start(t.Context(), s, broken)
		close(g.open)

		_, err := failing()
		assert.ErrorContains(t, err, "panicked")
		result, err := sound()
		require.NoError(t, err)
		assert.Equal(t, len(files), result.TotalCount)
		assert.Empty(t, s.waiting)
	})
}

func TestAReadErrorCostsOnlyTheSearchThatReadThatFar(t *testing.T) {
	s := newSearcher(t, map[string]string{"f": ""})
	s.spyOnFiles(func(string) (io.Reader, error) {
		return io.MultiReader(strings.NewReader(strings.Repeat("needle\n", chunkSize)), iotest.ErrReader(syscall.EIO)), nil
	})
	top, err := s.root.Open(".")
	require.NoError(t, err)
	defer top.Close()
	quick, thorough := &run{Query: grep(t, "needle", Paths), top: top}, &run{Query: grep(t, "needle", Counts), top: top}
	s.do(workers.Get().(*worker), &job{files: []string{"f"}, riders: []rider{{run: quick}, {run: thorough}}})
	assert.Equal(t, 1, quick.results.sum.TotalFiles, "as when it runs alone")
	assert.Equal(t, 1, thorough.results.sum.Unreadable.Count)
}
