package engine

import (
	"iter"
	"unsafe"

	"modernc.org/libc"
	lib "modernc.org/libquickjs"
)

// The engine limits the depth of calls but not their size, and frames lie outside the heap.
// A function with 60,000 variables would take a megabyte at each of 5,000 levels.
const (
	maxStackBytes = 16 << 20
	pollInterval  = 16 // calls and turns of a loop between two looks at the stack
)

func onPoll(tls *libc.TLS, runtime, context uintptr) int32 {
	at[lib.TJSContext](context).Finterrupt_counter = pollInterval
	m, slots := machineOf(tls), uintptr(0)
	if m.late.Load() {
		panic(m.atLimit(ErrTime))
	}
	for frame := range frames(runtime) {
		// Native frames are small, and those of generators and async functions are in the heap.
		if functionOf(frame).Fclass_id == lib.EJS_CLASS_BYTECODE_FUNCTION {
			code := codeOf(frame)
			slots += uintptr(code.Farg_count) + uintptr(code.Fvar_count) + uintptr(code.Fstack_size)
		}
	}
	if slots*unsafe.Sizeof(value{}) > maxStackBytes {
		panic(m.atLimit(ErrMemory))
	}
	return 0
}

// frames yields the calls that are running, from the innermost.
func frames(runtime uintptr) iter.Seq[*lib.TJSStackFrame] {
	return func(yield func(*lib.TJSStackFrame) bool) {
		address := at[lib.TJSRuntime](runtime).Fcurrent_stack_frame
		for address != 0 && yield(at[lib.TJSStackFrame](address)) {
			address = at[lib.TJSStackFrame](address).Fprev_frame
		}
	}
}

func functionOf(frame *lib.TJSStackFrame) *lib.TJSObject {
	return at[lib.TJSObject](pointerIn(&frame.Fcur_func))
}

// codeOf returns nil for a native function.
func codeOf(frame *lib.TJSStackFrame) *lib.TJSFunctionBytecode {
	switch function := functionOf(frame); function.Fclass_id {
	case lib.EJS_CLASS_BYTECODE_FUNCTION, lib.EJS_CLASS_ASYNC_FUNCTION, lib.EJS_CLASS_GENERATOR_FUNCTION, lib.EJS_CLASS_ASYNC_GENERATOR_FUNCTION:
		return at[lib.TJSFunctionBytecode](pointerIn(&function.Fu))
	}
	return nil
}
