package main

import (
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// awaitProgress waits for working, and fails if calls stops growing first.
func awaitProgress(working *sync.WaitGroup, calls *atomic.Int64) error {
	const patience = 30 * time.Second
	done := make(chan struct{})
	go func() {
		working.Wait()
		close(done)
	}()
	for seen := int64(-1); calls.Load() > seen; {
		seen = calls.Load()
		select {
		case <-done:
			return nil
		case <-time.After(patience):
		}
	}
	return fmt.Errorf("deadlock: no batch has finished for %v", patience)
}

// awaitGoroutines gives abandoned tools time to return.
func awaitGoroutines(want int) error {
	for deadline := time.Now().Add(10 * time.Second); runtime.NumGoroutine() > want; time.Sleep(grace) {
		if time.Now().After(deadline) {
			return fmt.Errorf("%d goroutines leaked", runtime.NumGoroutine()-want)
		}
	}
	return nil
}

// liveHeap is in MiB.
func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the first only moves pools aside
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / (1 << 20)
}

// checkFlat looks at the second half, by when the runtime's own tables have grown.
// Over half a million calls, its margin is 4 bytes a call.
func checkFlat(heap []float64) error {
	if heap[len(heap)-1] > heap[len(heap)/2]+2 {
		return fmt.Errorf("memory grows: live MiB after each round %.1f", heap)
	}
	return nil
}
