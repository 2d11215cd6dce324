package tools

import (
	"encoding/json"
	"hash/maphash"
	"runtime"
	"sync"
)

// minHandover is the size of arguments below which decoding them again is as cheap.
const minHandover = 1 << 10

// A handover carries decoded arguments from a call's declaration to its dispatch,
// since decoding is most of what a large Write costs. They are filed by content,
// so a call that was rewritten in between finds nothing and is decoded afresh.
type handover[T any] struct {
	decode func(json.RawMessage) (T, error)
	values sync.Map // hash of the arguments to T
}

// keep decodes args, and holds the value until it is taken or args is garbage.
func (h *handover[T]) keep(args json.RawMessage) (T, error) {
	value, err := h.decode(args)
	if err == nil && len(args) >= minHandover {
		key := any(maphash.Bytes(hashSeed, args))
		runtime.AddCleanup(&args[0], h.values.Delete, key)
		h.values.Store(key, value)
		runtime.KeepAlive(args)
	}
	return value, err
}

// take returns the value of args. No two calls get the same one, so a tool may change it.
func (h *handover[T]) take(args json.RawMessage) (T, error) {
	if len(args) >= minHandover {
		if value, ok := h.values.LoadAndDelete(maphash.Bytes(hashSeed, args)); ok {
			return value.(T), nil
		}
	}
	return h.decode(args)
}
