// Package engine runs JavaScript on QuickJS so that it can always be stopped.
//
// The engine's own interrupt is not enough. It is polled between instructions, and
// one instruction can take hours: indexOf on a long string, an array method on a
// sparse array. So the whole heap is one mapping of our own. To stop a script we make
// that mapping unreadable, and the engine's next access of it becomes a Go panic,
// which [Run] recovers. Nothing is freed object by object, and the engine's paths for
// running out of memory are never taken: the mapping is simply dropped.
//
// That takes an allocator of our own, which modernc.org/quickjs does not offer. So
// this package calls the library beneath it, modernc.org/libquickjs.
package engine
