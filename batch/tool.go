package batch

import (
	"errors"
	"reflect"
	"slices"
)

// A Tool tells from a call's arguments what the call touches. An error rejects
// the call. A nil Tool is an unknown one, whose every call is a barrier.
//
// A Tool must be quick, safe for concurrent use, and free of side effects.
type Tool func(Call) (Access, error)

// DefaultTools returns a new map with the default declarations. Read, Glob and
// Grep are the read-only allowlist; Write and Edit are writes; Task and Agent
// are delegates; TaskWait, TaskList and TaskStop are their controls.
func DefaultTools() map[string]Tool {
	return map[string]Tool{
		"Read":     Reads("file_path", "path"),
		"Glob":     Searches("path"),
		"Grep":     Searches("path"),
		"Write":    Writes("file_path", "path"),
		"Edit":     Writes("file_path", "path"),
		"Task":     Always(KindDelegate),
		"Agent":    Always(KindDelegate),
		"TaskWait": Always(KindControl),
		"TaskList": Always(KindControl),
		"TaskStop": Always(KindControl),
	}
}

// Always declares a tool whose calls are all of one kind and name no file.
// A tool that files and commands cannot affect waits less if it is declared [Apart].
func Always(kind Kind) Tool { return constant(Access{Kind: kind}) }

// Apart declares a tool that touches no file, and that no command or delegate can
// affect: a to-do list, a web search, a database. The kind, KindRead or KindWrite,
// says how it uses the resources, which are names of the host's choosing.
//
// Such a call is ordered only against unknown tools, and against calls that name
// one of its resources where either writes. Resources are locked between agents as
// paths are, and compared exactly. To take a name from the arguments, end a Tool with
//
//	return batch.Apart(batch.KindWrite, "order:"+id)(call)
func Apart(kind Kind, resources ...string) Tool {
	return constant(Access{Kind: kind, Apart: true, Resources: slices.Clone(resources)})
}

func constant(access Access) Tool {
	tool := func(Call) (Access, error) { return access, nil }
	if access.Kind == KindRead {
		return ReadOnly(tool)
	}
	return tool
}

// ReadOnly promises that no call of tool changes anything. A delegate so declared
// overlaps reads. A call that tool declares as neither a read nor a delegate is rejected.
func ReadOnly(tool Tool) Tool { return readOnlyTool(tool).declare }

// IsReadOnly reports whether t is known to admit no call that changes anything:
// whether it came from [ReadOnly], [Reads] or [Searches], or from [Always] or
// [Apart] with KindRead. A function that merely calls one of those is not.
func (t Tool) IsReadOnly() bool {
	// All values of one method share its code, and no other function does.
	return reflect.ValueOf(t).Pointer() == reflect.ValueOf(ReadOnly(nil)).Pointer()
}

type readOnlyTool Tool

var errNotReadOnly = errors.New("the tool is declared read-only, and this call might not be")

func (t readOnlyTool) declare(call Call) (Access, error) {
	if t == nil {
		return Access{}, errNotReadOnly
	}
	access, err := t(call)
	if err != nil {
		return Access{}, err
	}
	access.ReadOnly = access.Kind == KindDelegate
	if !access.changesNothing() {
		return Access{}, errNotReadOnly
	}
	return access, nil
}

// Reads declares a tool that reads the file named by an argument. The aliases
// are other names for that one argument, whose value is a path or a list of
// paths. A call that gives no path is a barrier.
//
// Decoders disagree on which value wins when a key is given twice, in two letter
// cases, or under two names with different values, so such a call is rejected.
func Reads(key string, aliases ...string) Tool {
	return ReadOnly(fromPaths(key, aliases, func(paths []string) Access {
		if len(paths) == 0 {
			paths = []string{""}
		}
		return Access{Kind: KindRead, Reads: paths}
	}))
}

// Writes declares a tool that creates or changes the file named by an argument.
// The argument is as for [Reads].
func Writes(key string, aliases ...string) Tool {
	return fromPaths(key, aliases, func(paths []string) Access { return Access{Kind: KindWrite, Writes: paths} })
}

// Searches declares a tool that searches the folder named by an argument, or
// the root if the call names none. The argument is as for [Reads].
func Searches(key string, aliases ...string) Tool {
	return ReadOnly(fromPaths(key, aliases, func(paths []string) Access {
		if len(paths) == 0 {
			paths = []string{"."}
		}
		return Access{Kind: KindRead, Reads: paths, Search: true}
	}))
}

func fromPaths(key string, aliases []string, declare func(paths []string) Access) Tool {
	keys := append([]string{key}, aliases...)
	return func(call Call) (Access, error) {
		paths, err := pathArg(call.Args, keys)
		if err != nil {
			return Access{}, err
		}
		return declare(paths), nil
	}
}
