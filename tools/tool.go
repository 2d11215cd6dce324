package tools

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/internal/ledger"
	"github.com/toolbatch/toolbatch/internal/paths"
	"github.com/toolbatch/toolbatch/tools/internal/typed"
	"github.com/toolbatch/toolbatch/tools/internal/workspace"
)

// A Tool is a tool whose arguments are the struct T.
//
// The schema comes from T. A field is named by its json tag, and is required
// unless that tag has omitempty or omitzero. These tags add to it:
//
//	jsonschema:"…"   the description
//	enum:"a,b"       the values that a string may have
//	minimum:"1"      the bounds of a number
//	maximum:"9"
//	minLength:"1"    the fewest characters in a string
//	alias:"path"     other names, with commas, which are accepted but not advertised
//	hidden:"true"    an optional argument that is accepted but not advertised
//
// A call with a missing, unknown, repeated or ill-typed argument is rejected in
// preparation: to ignore "append": true would lose a file, and decoders disagree
// on which of two values wins. So is one whose lists and maps hold over 100,000
// items together. What has a certain meaning is accepted:
//
//   - a name in another letter case;
//   - null for a missing argument, and "" too unless it is a possible value;
//   - 10.0 or 1e1 for an integer;
//   - a number, a boolean, an array or an object written inside a string;
//   - one word for an array of strings.
type Tool[T any] struct {
	Name        string
	Description string
	// Access says what a call touches, under the rules for a [batch.Tool], and
	// may run more than once for a call. An error rejects the call. So does a path
	// that is empty, denied or outside the roots, and a list of over 10,000 paths.
	// A leading ~ stands for the home folder. Nil makes every call a barrier.
	Access func(args T) (batch.Access, error)
	// Run does the work, with the paths of a read or a write locked. It must be
	// safe for concurrent use, and return soon after ctx ends. It may change args.
	Run func(ctx context.Context, args T, files Files) (batch.Output, error)
}

// Files are the files that a call declared.
type Files struct {
	// Root opens them, and nothing outside itself. It is the working folder,
	// unless all of them lie in one other root. Do not close it.
	Root *os.Root
	// Reads and Writes are the paths of [Tool.Access] in the same order, relative
	// to Root and with symlinks resolved. These are what was approved and locked.
	// In a call that spans several roots, a path outside Root is absolute: see [Files.Locate].
	Reads, Writes []string

	reads, writes []workspace.Place
	roots         []*os.Root // of those
	account       *ledger.Account
	blindWrites   bool
}

// Locate returns the root that opens one of Reads or Writes, and the name to give it.
func (files Files) Locate(name string) (*os.Root, string) {
	if filepath.IsAbs(name) {
		for _, root := range files.roots {
			if relative, ok := paths.BelowOS(root.Name(), name); ok {
				return root, relative
			}
		}
	}
	return files.Root, name
}

// Details are the Output.Value of Read, Glob and Grep, and of BashOutput while the
// command runs, for a program that uses the result.
type Details struct {
	// Paths are the files that Glob or Grep lists, named as in the text.
	Paths []string `json:"paths"`
	// Partial means that the text has only a part of the file, or of the matches.
	Partial bool `json:"partial"`
	// Note holds the lines in square brackets that end the text, if there are any.
	Note string `json:"note"`
}

type (
	entry = typed.Tool[Files]
	job   = typed.Job[Files]
)

// Add adds a tool to the set. It fails if the name is taken, or T has no schema.
//
// Add tools before calling [Set.Options]. To an executor made from earlier
// options the tool is unknown: it works and takes its locks, but runs alone, and
// its arguments are checked only after Before.
func Add[T any](s *Set, tool Tool[T]) error {
	if tool.Name == "" || tool.Run == nil {
		return errors.New("tools: a tool needs a Name and a Run")
	}
	declare := func(_ batch.Call, args T) (batch.Access, error) {
		if tool.Access == nil {
			return batch.Access{}, nil
		}
		access, err := tool.Access(args)
		if err != nil {
			return batch.Access{}, err
		}
		return s.confine(access)
	}
	e, err := typed.New(typed.Spec[T, Files]{Name: tool.Name, Description: tool.Description, Access: declare, Run: tool.Run})
	if err != nil {
		return fmt.Errorf("tools: %w", err)
	}
	return s.add(e)
}

func (s *Set) add(tool *entry) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if slices.ContainsFunc(s.tools, func(other *entry) bool { return other.Name == tool.Name }) {
		return fmt.Errorf("tools: the set already has a tool named %q", tool.Name)
	}
	s.tools = append(s.tools, tool)
	return nil
}

func (s *Set) lookUp(name string) (*entry, error) {
	if s.closing.Err() != nil {
		return nil, ErrClosed
	}
	s.mu.RLock()
	i := slices.IndexFunc(s.tools, func(tool *entry) bool { return tool.Name == name })
	tools := s.tools
	s.mu.RUnlock()
	if i < 0 {
		return nil, s.unknown(name)
	}
	return tools[i], nil
}

func (s *Set) unknown(name string) error {
	var names []string
	for _, tool := range s.Definitions() {
		names = append(names, tool.Name)
	}
	return fmt.Errorf("there is no tool named %.80q here (the tools are %q)", name, names)
}
