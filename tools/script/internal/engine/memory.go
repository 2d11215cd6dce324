package engine

import (
	"modernc.org/libc"
	lib "modernc.org/libquickjs"
)

func allocator() lib.TJSMallocFunctions {
	return lib.TJSMallocFunctions{
		Fjs_malloc:             callback(onMalloc),
		Fjs_free:               callback(onFree),
		Fjs_realloc:            callback(onRealloc),
		Fjs_malloc_usable_size: callback(onUsableSize),
	}
}

func onMalloc(tls *libc.TLS, state uintptr, size lib.Tsize_t) uintptr {
	return onRealloc(tls, state, 0, size)
}

func onFree(tls *libc.TLS, state, address uintptr) { onRealloc(tls, state, address, 0) }

func onRealloc(tls *libc.TLS, state, address uintptr, size lib.Tsize_t) uintptr {
	m := machineOf(tls)
	address = m.realloc(address, uintptr(size))
	// The engine collects cycles whenever this has grown by half.
	at[lib.TJSMallocState](state).Fmalloc_size = lib.Tsize_t(m.heap.used)
	return address
}

func onUsableSize(tls *libc.TLS, address uintptr) lib.Tsize_t {
	m := machineOf(tls)
	return lib.Tsize_t(m.heap.size(address - addressOf(m.memory)))
}

func (m *machine) realloc(address, size uintptr) uintptr {
	offset := address - addressOf(m.memory)
	switch {
	case size == 0:
		m.free(address)
		return 0
	case address == 0:
		return m.alloc(size)
	case size <= m.heap.size(offset):
		m.heap.shrink(offset, size)
		return address
	}
	moved := m.alloc(size)
	copy(bytesAt(moved, int(size)), m.memory[offset:offset+m.heap.size(offset)])
	m.free(address)
	return moved
}

func (m *machine) alloc(size uintptr) uintptr {
	offset, ok := m.heap.alloc(size)
	if !ok {
		panic(m.atLimit(ErrMemory))
	}
	return addressOf(m.memory) + offset
}

func (m *machine) free(address uintptr) {
	if address != 0 {
		m.heap.release(address - addressOf(m.memory))
	}
}

// cString returns a copy of s in the heap, with a zero byte after it.
func (m *machine) cString(s string) uintptr {
	address := m.alloc(uintptr(len(s)) + 1)
	text := bytesAt(address, len(s)+1)
	text[copy(text, s)] = 0
	return address
}
