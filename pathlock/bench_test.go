package pathlock

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"testing"
)

// countedMap is the peer: a map of RWMutex with reference counts. It knows no
// subtrees, no multiple paths and no cancellation.
type countedMap struct {
	mu    sync.Mutex
	locks map[string]*countedLock
}

type countedLock struct {
	sync.RWMutex
	users int
}

func (m *countedMap) Lock(_ context.Context, path string) (func(), error) {
	m.mu.Lock()
	l := m.locks[path]
	if l == nil {
		l = new(countedLock)
		m.locks[path] = l
	}
	l.users++
	m.mu.Unlock()
	l.Lock()
	return func() {
		l.Unlock()
		m.mu.Lock()
		if l.users--; l.users == 0 {
			delete(m.locks, path)
		}
		m.mu.Unlock()
	}, nil
}

type lockFunc func(context.Context, string) (func(), error)

func againstPeer(b *testing.B, name string, run func(*testing.B, lockFunc)) {
	b.Run(name+"/map", func(b *testing.B) { run(b, (&countedMap{locks: map[string]*countedLock{}}).Lock) })
	b.Run(name+"/PathMutex", func(b *testing.B) { run(b, new(PathMutex).Lock) })
}

func mustLock(lock lockFunc, path string) func() {
	unlock, err := lock(context.Background(), path)
	if err != nil {
		panic(err)
	}
	return unlock
}

func BenchmarkUncontended(b *testing.B) {
	for _, c := range []struct{ name, held string }{
		{"idle", ""},
		{"sibling-held", "/home/dev/project/src/other.go"},
	} {
		againstPeer(b, c.name, func(b *testing.B, lock lockFunc) {
			if c.held != "" {
				defer mustLock(lock, c.held)()
			}
			b.ReportAllocs()
			for b.Loop() {
				mustLock(lock, "/home/dev/project/src/main.go")()
			}
		})
	}
}

// Agents share 100 files, and yield while they hold one so that lines form.
func BenchmarkAgents(b *testing.B) {
	var files [100]string
	for i := range files {
		files[i] = fmt.Sprintf("/home/dev/project/src/%d.go", i)
	}
	for _, agents := range []int{1, 10, 100, 1000} {
		againstPeer(b, fmt.Sprint(agents), func(b *testing.B, lock lockFunc) {
			var wg sync.WaitGroup
			for agent := range agents {
				wg.Go(func() {
					for i := agent; i < b.N; i += agents {
						unlock := mustLock(lock, files[uint32(i)*2654435761>>8%100])
						runtime.Gosched()
						unlock()
					}
				})
			}
			wg.Wait()
		})
	}
}

// All requests are in line before the first one leaves.
func BenchmarkLine(b *testing.B) {
	file := func(i int) Claim { return write(fmt.Sprintf("/ws/src/%d.go", i)) }
	mixed := func(i int) Claim {
		if i%2 == 0 {
			return read("/ws")
		}
		return file(i)
	}
	for _, shape := range []struct {
		name  string
		claim func(int) Claim
		step  int // the order of leaving: 1 is by grant, and a large prime scatters cancellations
	}{
		{"one-path", func(int) Claim { return file(0) }, 1},
		{"disjoint", file, 1},
		{"mixed", mixed, 1},
		{"mixed-cancelled", mixed, 7919},
	} {
		for _, n := range []int{1000, 10_000, 100_000} {
			b.Run(fmt.Sprint(shape.name, "/", n), func(b *testing.B) {
				var m PathMutex
				claims, line := make([]Claim, n), make([]*Reservation, n)
				for i := range claims {
					claims[i] = shape.claim(i)
				}
				for b.Loop() {
					for i, c := range claims {
						line[i] = m.Reserve(c)
					}
					for i := range line {
						line[i*shape.step%n].Release()
					}
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/request")
			})
		}
	}
}
