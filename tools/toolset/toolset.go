// Package toolset joins tools from several sources, such as the built-in ones,
// a host's own and those of MCP servers, for one executor:
//
//	all, err := toolset.Join(local, remote)
//	exec, err := batch.New(all.Dispatch, all.Options())
//
// Give all.Definitions() to the model.
package toolset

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

// A Set is the tools of several sources. It never changes, is
// safe for concurrent use, and needs no closing. The zero Set has no tools.
type Set struct {
	opts        batch.Options
	definitions []batch.Definition
	dispatchers map[string]batch.Dispatcher
}

// Join returns the tools of all sources as one set, in order. It is an error if
// two have a name in common.
//
// Each tool keeps its source's declaration. Any other option that a source sets,
// such as Root or Before, holds for the whole set. It is an error if two sources
// set one to different values, or both set the same hook.
func Join(sources ...Source) (*Set, error) {
	joined := &Set{dispatchers: map[string]batch.Dispatcher{}}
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
				return nil, fmt.Errorf("toolset: sources %d and %d both have a tool named %q", first+1, i+1, name)
			}
			owner[name], declared[name] = i, tools[name]
			joined.definitions = append(joined.definitions, definition)
			joined.dispatchers[name] = source.Dispatch
		}
	}
	joined.opts.Tools = declared
	return joined, nil
}

// merge copies what is set in opts, except Tools. Dropping an option could lose
// a permission check, or resolve paths in the wrong folder.
func merge(joined *batch.Options, opts batch.Options) error {
	if joined.Root != "" && opts.Root != "" && joined.Root != opts.Root {
		return fmt.Errorf("toolset: the sources have two roots, %q and %q", joined.Root, opts.Root)
	}
	opts.Tools = nil
	for field, given := range reflect.ValueOf(opts).Fields() {
		switch held := reflect.ValueOf(joined).Elem().FieldByIndex(field.Index); {
		case given.IsZero():
		case held.IsZero():
			held.Set(given)
		case !same(held, given):
			return fmt.Errorf("toolset: two sources set Options.%s; set it on the options of the joined set instead", field.Name)
		}
	}
	return nil
}

// same compares two values of an option. No two functions are the same.
func same(a, b reflect.Value) bool {
	if a.Kind() == reflect.Slice {
		return reflect.DeepEqual(a.Interface(), b.Interface())
	}
	return a.Comparable() && a.Equal(b)
}

// Definitions returns the tools for the model, in a new slice. Do not change the bytes of a schema.
func (s *Set) Definitions() []batch.Definition { return slices.Clone(s.definitions) }

// Options returns new options for [batch.New], with Tools filled in. The caller may change them.
func (s *Set) Options() *batch.Options {
	opts := s.opts
	opts.Roots = slices.Clone(opts.Roots)
	// Never nil, or a source's tool named Read would get the default declaration.
	opts.Tools = make(map[string]batch.Tool, len(s.opts.Tools))
	maps.Copy(opts.Tools, s.opts.Tools)
	return &opts
}

// Dispatch is the set's [batch.Dispatcher]. It passes a call, unchanged, to its tool's source.
func (s *Set) Dispatch(ctx context.Context, call batch.Call) (batch.Output, error) {
	dispatch := s.dispatchers[call.Name]
	if dispatch == nil {
		return batch.Output{}, fmt.Errorf("there is no tool named %q", call.Name)
	}
	return dispatch(ctx, call)
}
