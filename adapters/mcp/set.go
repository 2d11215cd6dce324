package mcpbatch

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/toolbatch/toolbatch/batch"
)

// A Source is a group of tools. A [Set] is one, and so is the Set of package tools.
type Source interface {
	// Definitions lists the tools, each name once.
	Definitions() []batch.Definition
	// Options returns the options for an executor of these tools, or nil for the defaults.
	Options() *batch.Options
	// Dispatch runs a call of one of the tools. It must be safe for concurrent use.
	Dispatch(context.Context, batch.Call) (batch.Output, error)
}

// A Set is the tools of a server, or of several sources. It never changes, is
// safe for concurrent use, and needs no closing. The zero Set has no tools.
type Set struct {
	opts        batch.Options
	definitions []batch.Definition
	dispatchers map[string]batch.Dispatcher
}

// Join returns the tools of all sources as one set, in order. It is an error if
// two have a name in common; [Options].Prefix sets them apart.
//
// Each tool keeps its source's declaration. Any other option that a source sets,
// such as Root or Before, holds for the whole set. It is an error if two sources
// set one to different values, or both set the same hook.
func Join(sources ...Source) (*Set, error) {
	joined := new(Set)
	declared := map[string]batch.Tool{}
	owner := map[string]int{}
	for i, source := range sources {
		opts := source.Options()
		if opts == nil {
			opts = new(batch.Options)
		}
		if err := merge(&joined.opts, *opts); err != nil {
			return nil, err
		}
		tools := opts.Tools
		if tools == nil {
			tools = batch.DefaultTools()
		}
		for _, definition := range source.Definitions() {
			name := definition.Name
			if first, taken := owner[name]; taken {
				return nil, fmt.Errorf("mcpbatch: sources %d and %d both have a tool named %q; give a server a Prefix", first+1, i+1, name)
			}
			owner[name], declared[name] = i, tools[name]
			joined.add(definition, source.Dispatch)
		}
	}
	joined.opts.Tools = declared
	return joined, nil
}

// merge copies what is set in opts, except Tools. Dropping an option could lose
// a permission check, or resolve paths in the wrong folder.
func merge(joined *batch.Options, opts batch.Options) error {
	if joined.Root != "" && opts.Root != "" && joined.Root != opts.Root {
		return fmt.Errorf("mcpbatch: the sources have two roots, %q and %q", joined.Root, opts.Root)
	}
	opts.Tools = nil
	for field, given := range reflect.ValueOf(opts).Fields() {
		switch held := reflect.ValueOf(joined).Elem().FieldByIndex(field.Index); {
		case given.IsZero():
		case held.IsZero():
			held.Set(given)
		case !held.Comparable() || !held.Equal(given):
			return fmt.Errorf("mcpbatch: two sources set Options.%s; set it on the options of the joined set instead", field.Name)
		}
	}
	return nil
}

func (s *Set) add(definition batch.Definition, dispatch batch.Dispatcher) {
	if s.dispatchers == nil {
		s.dispatchers = map[string]batch.Dispatcher{}
	}
	s.definitions, s.dispatchers[definition.Name] = append(s.definitions, definition), dispatch
}

// Definitions returns the tools for the model, in a new slice. Do not change the bytes of a schema.
func (s *Set) Definitions() []batch.Definition { return slices.Clone(s.definitions) }

// Options returns new options for [batch.New], with Tools filled in. The caller may change them.
func (s *Set) Options() *batch.Options {
	opts := s.opts
	// Never nil, or a server's tool named Read would get the default declaration.
	opts.Tools = make(map[string]batch.Tool, len(s.opts.Tools))
	maps.Copy(opts.Tools, s.opts.Tools)
	return &opts
}

// Dispatch is the set's [batch.Dispatcher]. For a server's tool, Output.Value is
// the *mcp.CallToolResult, and a result with IsError is also an error.
//
// When ctx ends, Dispatch tells the server and returns. The protocol does not
// say whether the server then stops.
func (s *Set) Dispatch(ctx context.Context, call batch.Call) (batch.Output, error) {
	dispatch := s.dispatchers[call.Name]
	if dispatch == nil {
		return batch.Output{}, fmt.Errorf("there is no tool named %q", call.Name)
	}
	return dispatch(ctx, call)
}
