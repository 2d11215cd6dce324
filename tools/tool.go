package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/internal/schema"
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
//	alias:"path"     a second name, which is accepted but not advertised
//
// A null argument counts as missing. A call with a missing, unknown, repeated or
// ill-typed argument is rejected in preparation.
type Tool[T any] struct {
	Name        string
	Description string
	// Access says what a call touches, under the rules for a [batch.Tool], and
	// may run more than once for a call. An error rejects the call. A call fails
	// if a path is empty or leads out of the root. Nil makes every call a barrier.
	Access func(args T) (batch.Access, error)
	// Run does the work, with the paths of a read or a write locked. It must be
	// safe for concurrent use, and return soon after ctx ends.
	Run func(ctx context.Context, args T, files Files) (batch.Output, error)
}

// Files are the files that a call declared.
type Files struct {
	// Root opens them, and nothing outside the set's folder. Do not close it.
	Root *os.Root
	// Reads and Writes are the paths of [Tool.Access] in the same order, relative
	// to Root and with symlinks resolved. These are what was approved and locked.
	Reads, Writes []string

	seen *ledger
}

// An entry is a Tool with its type erased.
type entry struct {
	batch.Definition
	declare  batch.Tool
	prepare  func(batch.Call) (job, error)
	schedule batch.Tool // takes the place of Tool.Access, if set
}

// A job is a call whose arguments are valid.
type job struct {
	access batch.Access // as the model spelled it
	run    func(context.Context, Files) (batch.Output, error)
}

// Add adds a tool to the set. It fails if the name is taken, or T has no schema.
//
// Add tools before calling [Set.Options]. To an executor made from earlier
// options the tool is unknown: it works and takes its locks, but runs alone, and
// its arguments are checked only after Before.
func Add[T any](s *Set, tool Tool[T]) error {
	e, err := newEntry(tool)
	if err != nil {
		return err
	}
	return s.add(e)
}

func newEntry[T any](tool Tool[T]) (*entry, error) {
	if tool.Name == "" || tool.Run == nil {
		return nil, errors.New("tools: a tool needs a Name and a Run")
	}
	arguments, err := schema.For[T]()
	if err != nil {
		return nil, fmt.Errorf("tools: %s: %w", tool.Name, err)
	}
	e := &entry{Definition: batch.Definition{Name: tool.Name, Description: tool.Description, Schema: arguments.JSON()}}
	plan := func(call batch.Call, decode func(json.RawMessage) (T, error)) (j job, err error) {
		args, err := decode(call.Args)
		switch {
		case err != nil:
		case e.schedule != nil:
			j.access, err = e.schedule(call)
		case tool.Access != nil:
			j.access, err = tool.Access(args)
		}
		if err != nil {
			return job{}, err
		}
		j.run = func(ctx context.Context, files Files) (batch.Output, error) { return tool.Run(ctx, args, files) }
		return j, checkNames(j.access)
	}
	decoded := &handover[T]{decode: arguments.Decode}
	e.declare = func(call batch.Call) (batch.Access, error) {
		j, err := plan(call, decoded.keep)
		return j.access, err
	}
	e.prepare = func(call batch.Call) (job, error) { return plan(call, decoded.take) }
	return e, nil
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
