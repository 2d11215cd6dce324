package filelock

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/internal/oslock"
)

// The peer opens and locks one file: no modes, subtrees or order.
func BenchmarkBareFileLock(b *testing.B) {
	name := filepath.Join(b.TempDir(), "lock")
	for b.Loop() {
		file, err := os.OpenFile(name, os.O_RDWR|os.O_CREATE, 0o600)
		require.NoError(b, err)
		require.NoError(b, oslock.Try(file, oslock.Exclusive))
		file.Close()
	}
}

func BenchmarkUncontended(b *testing.B) {
	for _, others := range []int{0, 1000, 10_000} {
		b.Run(fmt.Sprint(others, "-others-held"), func(b *testing.B) {
			dir := b.TempDir()
			l, other := open(b, dir), open(b, dir)
			for i := range others {
				hold(b, other, fmt.Sprintf("/home/dev/project/src/%d.go", i))
			}
			hold(b, l, "catch up").Release()
			for b.Loop() {
				held, err := l.Acquire(b.Context(), write("/home/dev/project/src/main.go"))
				require.NoError(b, err)
				held.Release()
			}
		})
	}
}

// Eight Lockers take turns on one path.
func BenchmarkHandOver(b *testing.B) {
	dir := b.TempDir()
	var wg sync.WaitGroup
	for first := range 8 {
		l := open(b, dir)
		wg.Go(func() {
			for i := first; i < b.N; i += 8 {
				held, err := l.Acquire(b.Context(), write("a"))
				if err != nil {
					b.Error(err)
					return
				}
				held.Release()
			}
		})
	}
	wg.Wait()
}
