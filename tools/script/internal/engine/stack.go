package engine

import (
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

func onPoll(_ *libc.TLS, runtime, context uintptr) int32 {
	at[lib.TJSContext](context).Finterrupt_counter = pollInterval
	size := uintptr(0)
	for address := at[lib.TJSRuntime](runtime).Fcurrent_stack_frame; address != 0; {
		frame := at[lib.TJSStackFrame](address)
		size += frameSize(frame)
		address = frame.Fprev_frame
	}
	if size > maxStackBytes {
		panic(halt{ErrMemory})
	}
	return 0
}

func frameSize(frame *lib.TJSStackFrame) uintptr {
	function := at[lib.TJSObject](pointerIn(&frame.Fcur_func))
	if function.Fclass_id != lib.EJS_CLASS_BYTECODE_FUNCTION {
		return 0 // native frames are small, and those of generators and async functions are in the heap
	}
	code := at[lib.TJSFunctionBytecode](pointerIn(&function.Fu))
	return (uintptr(code.Farg_count) + uintptr(code.Fvar_count) + uintptr(code.Fstack_size)) * unsafe.Sizeof(frame.Fcur_func)
}
