package etcd_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.etcd.io/etcd/client/v3/concurrency"

	"github.com/toolbatch/toolbatch/batch"
)

// One Put is one round trip. The peer is etcd's own mutex, which has no modes or subtrees.
func BenchmarkUncontended(b *testing.B) {
	for _, roundTrip := range []time.Duration{0, 20 * time.Millisecond} {
		s := newServer(b)
		client := connect(b, s.address())
		if roundTrip > 0 {
			k := s.link()
			k.delay.Store(int64(roundTrip / 2))
			client = k.client
		}
		b.Run(fmt.Sprint(roundTrip, "/Put"), func(b *testing.B) {
			for b.Loop() {
				_, err := client.Put(b.Context(), "key", "value")
				require.NoError(b, err)
			}
		})
		b.Run(fmt.Sprint(roundTrip, "/concurrency.Mutex"), func(b *testing.B) {
			session, err := concurrency.NewSession(client)
			require.NoError(b, err)
			defer session.Close()
			mutex := concurrency.NewMutex(session, "mutex")
			for b.Loop() {
				require.NoError(b, mutex.Lock(b.Context()))
				require.NoError(b, mutex.Unlock(b.Context()))
			}
		})
		b.Run(fmt.Sprint(roundTrip, "/Locker"), func(b *testing.B) {
			l := open(b, client, 0)
			for b.Loop() {
				hold(b, l, "/ws/src/main.go").Release()
			}
		})
	}
}

// A batch of reads of different files, through the executor.
func BenchmarkBatch(b *testing.B) {
	for _, n := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			root := b.TempDir()
			locker := openAt(b, connect(b, newServer(b).address()), "ws", root, nil)
			nothing := func(context.Context, batch.Call) (batch.Output, error) { return batch.Output{}, nil }
			executor, err := batch.New(nothing, &batch.Options{Root: root, Locker: locker})
			require.NoError(b, err)
			calls := make([]batch.Call, n)
			for i := range calls {
				calls[i] = batch.Call{Name: "Read", Args: fmt.Appendf(nil, `{"path":"%d.go"}`, i)}
			}
			for b.Loop() {
				for _, result := range executor.Run(b.Context(), calls) {
					require.NoError(b, result.Err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/call")
		})
	}
}
