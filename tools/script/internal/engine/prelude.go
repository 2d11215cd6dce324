package engine

import (
	"sync/atomic"

	lib "modernc.org/libquickjs"
)

// A Prelude sets up the surroundings of scripts. It is safe for concurrent use.
type Prelude struct {
	// Source is an expression for a function. That is called with Program.Host, before any
	// of the script is read, and returns the two functions {start, fail}. start gets the script
	// as an async function. fail gets a syntax error, or a rejection that nothing handled.
	Source string

	bytecode atomic.Pointer[string] // kept, since compiling would double the time to start
}

func (m *machine) compilePrelude() value {
	if code := m.Prelude.bytecode.Load(); code != nil {
		return m.must(lib.XJS_ReadObject(m.tls, m.context, m.cString(*code), lib.Tsize_t(len(*code)), lib.MJS_READ_OBJ_BYTECODE))
	}
	compiled := m.must(m.eval(m.Prelude.Source, "<prelude>", lib.MJS_EVAL_FLAG_COMPILE_ONLY))
	length := m.alloc(sizeOfLength)
	code := lib.XJS_WriteObject(m.tls, m.context, length, compiled, lib.MJS_WRITE_OBJ_BYTECODE)
	m.Prelude.bytecode.Store(new(string(bytesAt(code, int(*at[lib.Tsize_t](length))))))
	return m.must(compiled)
}
