package engine

import (
	"encoding/binary"

	lib "modernc.org/libquickjs"
)

// A LimitError is [ErrMemory] or [ErrTime], with the place where the script was.
type LimitError struct {
	Err error
	// Line is 0 if it is not known. It may lag behind, since the engine notes its
	// place only at a call or another slow operation.
	Line int
}

func (e *LimitError) Error() string { return e.Err.Error() }

func (e *LimitError) Unwrap() error { return e.Err }

// atLimit returns the panic for a limit. It only reads the heap. The engine's own
// stack traces would need memory, and it may be in the middle of an allocation.
func (m *machine) atLimit(limit error) halt {
	if m.file != 0 {
		for frame := range frames(m.runtime) {
			if code := codeOf(frame); code != nil && code.Fdebug.Ffilename == m.file {
				return halt{&LimitError{limit, lineOf(code, frame.Fcur_pc)}}
			}
		}
	}
	return halt{&LimitError{Err: limit}}
}

// lineOf returns the line of the instruction before next, or the function's first line
// if next is not in it. The table starts with that line and a column. Each row then has a
// step in the code, one in lines, and one in columns. Small steps share the row's first byte.
func lineOf(code *lib.TJSFunctionBytecode, next uintptr) int {
	table := numbers(bytesAt(code.Fdebug.Fpc2line_buf, int(code.Fdebug.Fpc2line_len)))
	line := 1 + table.unsigned()
	table.unsigned()
	if next-code.Fbyte_code_buf > uintptr(code.Fbyte_code_len) {
		return line
	}
	for address := code.Fbyte_code_buf; len(table) > 0; table.signed() {
		packed := int(table[0]) - lib.MPC2LINE_OP_FIRST
		table = table[1:]
		bytes, lines := packed/lib.MPC2LINE_RANGE, packed%lib.MPC2LINE_RANGE+lib.MPC2LINE_BASE
		if packed < 0 {
			bytes, lines = table.unsigned(), table.signed()
		}
		address += uintptr(bytes)
		if address >= next {
			break
		}
		line += lines
	}
	return line
}

// numbers are the varints that are still to be read.
type numbers []byte

func (n *numbers) unsigned() int {
	value, size := binary.Uvarint(*n)
	*n = (*n)[size:]
	return int(value)
}

func (n *numbers) signed() int {
	value, size := binary.Varint(*n)
	*n = (*n)[size:]
	return int(value)
}
