package engine

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestBlocksNeverOverlapAndAreJoinedAgain(t *testing.T) {
	const size = 1<<20 + 3<<10 + 5
	h, random := newHeap(size), rand.New(rand.NewPCG(1, 2))
	var live []uintptr
	for range 5000 {
		wanted := uintptr(1 + random.IntN(1<<random.IntN(18)))
		if offset, ok := h.alloc(wanted); ok {
			require.GreaterOrEqual(t, h.size(offset), wanted)
			h.shrink(offset, wanted>>random.IntN(3))
			live = append(live, offset)
		}
		if len(live) > 0 && random.IntN(5) < 2 {
			i := random.IntN(len(live))
			h.release(live[i])
			live = slices.Delete(live, i, i+1)
		}
		slices.Sort(live)
		var end, used uintptr
		for _, offset := range live {
			require.True(t, offset >= end)
			end, used = offset+h.size(offset), used+h.size(offset)
		}
		require.True(t, end <= size && used == h.used)
	}
	for _, offset := range live {
		h.release(offset)
	}
	require.Equal(t, newHeap(size).blocks, h.blocks)
}
