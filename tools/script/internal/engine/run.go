package engine

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"unsafe"

	"modernc.org/libc"
	lib "modernc.org/libquickjs"
)

// File is the name of Program.Code in stack traces.
const File = "<script>"

// A value is a reference into the heap. Those that are made once are never freed, as the heap is dropped whole.
type value = lib.TJSValue

// A rejection is the reason of a promise that has no handler yet.
type rejection struct {
	number int
	reason value
}

func (m *machine) run() {
	m.boot()
	host := lib.XJS_NewCFunction2(m.tls, m.context, callback(onHost), m.cString("host"), 3, lib.EJS_CFUNC_generic, 0)
	hooks := m.call(m.must(lib.XJS_EvalFunction(m.tls, m.context, m.compilePrelude())), host)
	start, fail := m.property(hooks, "start"), m.property(hooks, "fail")

	// The code begins on the first line, so that its line numbers are kept.
	script := m.eval("(async () => {"+m.Code+"\n})", File, 0)
	if lib.XJS_HasException(m.tls, m.context) != 0 {
		m.call(fail, lib.XJS_GetException(m.tls, m.context))
		return
	}
	m.call(start, script)
	for lib.XJS_ExecutePendingJob(m.tls, m.runtime, 0) != 0 {
		m.must(m.undefined)
	}
	if len(m.rejections) > 0 {
		first := slices.MinFunc(slices.Collect(maps.Values(m.rejections)), func(a, b rejection) int { return a.number - b.number })
		m.call(fail, first.reason)
	}
}

func (m *machine) boot() {
	functions := m.alloc(unsafe.Sizeof(lib.TJSMallocFunctions{}))
	*at[lib.TJSMallocFunctions](functions) = allocator()
	m.runtime = lib.XJS_NewRuntime2(m.tls, functions, 0)
	m.context = lib.XJS_NewContext(m.tls, m.runtime)
	lib.XJS_SetInterruptHandler(m.tls, m.runtime, callback(onPoll), m.context)
	m.rejections = make(map[uintptr]rejection)
	lib.XJS_SetHostPromiseRejectionTracker(m.tls, m.runtime, callback(onRejection), 0)
	m.file = lib.XJS_NewAtom(m.tls, m.context, m.cString(File))
	m.undefined = m.eval("void 0", "", 0) // its bits differ between platforms
}

// onHost is Program.Host as the prelude sees it.
func onHost(tls *libc.TLS, _ uintptr, _ value, _ int32, argv uintptr) value {
	m, args := machineOf(tls), at[[3]value](argv)
	answer, err := m.callHost(m.goString(args[0]), m.goString(args[1]), m.goString(args[2]))
	if err != nil {
		// If the machine was stopped meanwhile this faults, and Run reports that instead.
		lib.XJS_ThrowInternalError(tls, m.context, m.cString(""), 0)
		stack := m.goString(m.property(lib.XJS_GetException(tls, m.context), "stack"))
		panic(halt{&HostError{Err: err, Stack: stack}})
	}
	text := m.cString(answer)
	defer m.free(text)
	return lib.XJS_NewStringLen(tls, m.context, text, lib.Tsize_t(len(answer)))
}

func onRejection(tls *libc.TLS, context uintptr, promise, reason value, handled int32, _ uintptr) {
	m, key := machineOf(tls), pointerIn(&promise)
	if handled == 0 {
		lib.XDupValue(tls, context, promise) // or another could get its address
		m.rejected++
		m.rejections[key] = rejection{m.rejected, lib.XDupValue(tls, context, reason)}
	} else if r, ok := m.rejections[key]; ok {
		delete(m.rejections, key)
		lib.XFreeValue(tls, context, r.reason)
		lib.XFreeValue(tls, context, promise)
	}
}

func (m *machine) eval(source, file string, flags int32) value {
	return lib.XJS_Eval(m.tls, m.context, m.cString(source), lib.Tsize_t(len(source)), m.cString(file), lib.MJS_EVAL_TYPE_GLOBAL|flags)
}

func (m *machine) call(function, argument value) value {
	argv := m.alloc(unsafe.Sizeof(argument))
	*at[value](argv) = argument
	return m.must(lib.XJS_Call(m.tls, m.context, function, m.undefined, 1, argv))
}

func (m *machine) property(object value, name string) value {
	return m.must(lib.XJS_GetPropertyStr(m.tls, m.context, object, m.cString(name)))
}

// must ends the run if the operation that gave v has thrown.
func (m *machine) must(v value) value {
	if lib.XJS_HasException(m.tls, m.context) != 0 {
		panic(halt{errors.New(m.goString(lib.XJS_GetException(m.tls, m.context)))})
	}
	return v
}

func (m *machine) goString(v value) string {
	length := m.tls.Alloc(sizeOfLength)
	defer m.tls.Free(sizeOfLength)
	text := lib.XJS_ToCStringLen2(m.tls, m.context, length, v, 0)
	if text == 0 {
		panic(halt{errors.New("a value could not be turned into text")})
	}
	s := string(bytesAt(text, int(*at[lib.Tsize_t](length))))
	lib.XJS_FreeCString(m.tls, m.context, text)
	return strings.ToValidUTF8(s, "\uFFFD") // half of a surrogate pair
}
