package batch

import "slices"

// A Kind says what a call may do, and so what it may run beside.
type Kind uint8

// The kinds of call.
const (
	// KindBarrier may do anything, such as move, link or remove files. It runs alone.
	KindBarrier Kind = iota
	// KindRead changes nothing that another call could see.
	KindRead
	// KindWrite creates or changes the files that it declares, and no others.
	KindWrite
	// KindDelegate hands work to another agent. It runs beside other delegates only, and takes no slot.
	KindDelegate
	// KindControl waits for, lists or stops delegates. It runs alone, but takes
	// no slot and does not wait for a delegate to settle (see [Started]).
	KindControl
)

// String returns the kind as a lower-case word.
func (k Kind) String() string { return nameOf(k, "barrier", "read", "write", "delegate", "control") }

// manages reports whether the kind deals with delegates and not with files.
func (k Kind) manages() bool { return k == KindDelegate || k == KindControl }

// declared reports whether the kind's paths are all that it touches.
func (k Kind) declared() bool { return k == KindRead || k == KindWrite }

// Access is what one call touches. The zero Access is a barrier.
//
// A path is absolute or relative to Options.Root, and covers all that is below
// it. A read with Writes counts as a write. A write without them counts as a
// barrier, and so does a call with an empty path. A barrier's paths are resolved
// for the host to see, but not locked.
type Access struct {
	Kind   Kind
	Reads  []string
	Writes []string
	// Search means that the result may depend on files beyond Reads, as a
	// search depends on ignore files. The call is ordered against every write.
	Search bool
}

// Paths returns Writes followed by Reads, in a new slice.
func (a Access) Paths() []string { return slices.Concat(a.Writes, a.Reads) }

// A Tool tells from a call's arguments what the call touches. An error rejects
// the call. A nil Tool makes every call a barrier.
//
// A Tool must be quick, safe for concurrent use, and free of side effects.
type Tool func(Call) (Access, error)

// DefaultTools returns a new map with the default declarations. Read, Glob and
// Grep are the read-only allowlist; Write and Edit are writes; Task is a
// delegate; TaskWait, TaskList and TaskStop are its controls.
func DefaultTools() map[string]Tool {
	return map[string]Tool{
		"Read":     Reads("file_path", "path"),
		"Glob":     Searches("path"),
		"Grep":     Searches("path"),
		"Write":    Writes("file_path", "path"),
		"Edit":     Writes("file_path", "path"),
		"Task":     Always(KindDelegate),
		"TaskWait": Always(KindControl),
		"TaskList": Always(KindControl),
		"TaskStop": Always(KindControl),
	}
}

// Always declares a tool whose calls are all of one kind and name no file.
// Always(KindRead) suits a web search.
func Always(kind Kind) Tool {
	return func(Call) (Access, error) { return Access{Kind: kind}, nil }
}

// Reads declares a tool that reads the file named by an argument. The aliases
// are other names for that one argument, whose value is a path or a list of
// paths. A call that gives no path is a barrier.
//
// Decoders disagree on which value wins when a key is given twice, in two letter
// cases, or under two names with different values, so such a call is rejected.
func Reads(key string, aliases ...string) Tool {
	return fromPaths(key, aliases, func(paths []string) Access {
		if len(paths) == 0 {
			paths = []string{""}
		}
		return Access{Kind: KindRead, Reads: paths}
	})
}

// Writes declares a tool that creates or changes the file named by an argument.
// The argument is as for [Reads].
func Writes(key string, aliases ...string) Tool {
	return fromPaths(key, aliases, func(paths []string) Access { return Access{Kind: KindWrite, Writes: paths} })
}

// Searches declares a tool that searches the folder named by an argument, or
// the root if the call names none. The argument is as for [Reads].
func Searches(key string, aliases ...string) Tool {
	return fromPaths(key, aliases, func(paths []string) Access {
		if len(paths) == 0 {
			paths = []string{"."}
		}
		return Access{Kind: KindRead, Reads: paths, Search: true}
	})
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

// normal returns the access with the kind that its paths call for.
func (a Access) normal() Access {
	switch {
	case a.Kind.manages():
		return Access{Kind: a.Kind}
	case slices.Contains(a.Reads, "") || slices.Contains(a.Writes, ""):
		return Access{}
	case a.Kind.declared() && len(a.Writes) > 0:
		a.Kind = KindWrite
	case a.Kind != KindRead:
		a.Kind = KindBarrier
	}
	return a
}
