package engine

import "unsafe"

// The engine is translated C, and its pointers are numbers. None leads into Go's heap.

const sizeOfLength = 8 // room for a size_t

func at[T any](address uintptr) *T { return (*T)(unsafe.Add(nil, address)) }

func bytesAt(address uintptr, size int) []byte { return unsafe.Slice(at[byte](address), size) }

func addressOf(memory []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(memory))) }

// pointerIn returns the first word of v: the object of a JSValue, or the first member of a union.
func pointerIn[T any](v *T) uintptr { return *(*uintptr)(unsafe.Pointer(v)) }

// callback returns a top-level function as the engine's kind of function pointer.
func callback[F any](f F) uintptr { return pointerIn(&f) }
