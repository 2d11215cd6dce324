package engine

import "math/bits"

// minOrder gives blocks of 1 KiB. The engine packs its small objects into pages itself.
const minOrder = 10

// A heap is a buddy allocator of offsets. A block of order n has 1<<n bytes and starts
// at a multiple of that, so two free halves can always be joined again.
type heap struct {
	blocks map[uintptr]block
	free   [bits.UintSize][]uintptr // by order
	used   uintptr
}

type block struct {
	order int
	place int // its index in heap.free, or inUse
}

const inUse = -1

func newHeap(size uintptr) *heap {
	h := &heap{blocks: make(map[uintptr]block)}
	for offset := uintptr(0); size-offset >= 1<<minOrder; {
		order := bits.Len(uint(size-offset)) - 1
		h.list(offset, order)
		offset += 1 << order
	}
	return h
}

// alloc reports false if no free block is large enough.
func (h *heap) alloc(size uintptr) (offset uintptr, ok bool) {
	for order := orderOf(size); order < len(h.free); order++ {
		if n := len(h.free[order]); n > 0 {
			offset = h.free[order][n-1]
			h.unlist(offset)
			h.blocks[offset] = block{order, inUse}
			h.used += 1 << order
			h.shrink(offset, size)
			return offset, true
		}
	}
	return 0, false
}

// shrink frees the upper halves of a block that size does not need.
func (h *heap) shrink(offset, size uintptr) {
	order := h.blocks[offset].order
	for order > orderOf(size) {
		order--
		h.list(offset+1<<order, order)
		h.used -= 1 << order
	}
	h.blocks[offset] = block{order, inUse}
}

func (h *heap) release(offset uintptr) {
	b, ok := h.blocks[offset]
	if !ok || b.place != inUse {
		panic("it freed a block that was not in use")
	}
	delete(h.blocks, offset)
	h.used -= 1 << b.order
	for order := b.order; ; order++ {
		twin := offset ^ 1<<order
		if t, ok := h.blocks[twin]; !ok || t.place == inUse || t.order != order {
			h.list(offset, order)
			return
		}
		h.unlist(twin)
		offset = min(offset, twin)
	}
}

func (h *heap) size(offset uintptr) uintptr { return 1 << h.blocks[offset].order }

func (h *heap) list(offset uintptr, order int) {
	h.blocks[offset] = block{order, len(h.free[order])}
	h.free[order] = append(h.free[order], offset)
}

func (h *heap) unlist(offset uintptr) {
	b := h.blocks[offset]
	free := h.free[b.order]
	last := free[len(free)-1]
	free[b.place], h.blocks[last] = last, b
	h.free[b.order] = free[:len(free)-1]
	delete(h.blocks, offset)
}

func orderOf(size uintptr) int { return max(bits.Len(uint(max(size, 1)-1)), minOrder) }
