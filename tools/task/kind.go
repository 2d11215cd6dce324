package task

import (
	"fmt"
	"slices"
	"strings"

	"github.com/toolbatch/toolbatch/batch"
)

// A Kind is a sort of delegate that the model can ask for.
type Kind struct {
	Name string
	// Description tells the model when to choose this kind.
	Description string
	// Tools names every tool that the delegate may call. List Task and its
	// controls to let it start delegates of its own. A name that is not declared,
	// a misspelt one too, is a barrier and makes the kind writable.
	Tools []string
	// Mode says whether the delegate may change anything.
	Mode Mode
}

func (k Kind) sameName(other Kind) bool { return k.Name == other.Name }

// A Mode says whether a kind of delegate may change anything.
type Mode uint8

const (
	// FromTools makes a kind ReadOnly if all its tools are known to be, and Writable
	// otherwise. That is so for the built-in Read, Glob and Grep, and for what
	// [batch.Tool.IsReadOnly] lists. Wrap a declaration of your own in [batch.ReadOnly].
	FromTools Mode = iota
	// ReadOnly rejects each call that is not declared a read, in nested
	// delegates too. With a shell tool, it admits only read-only commands.
	ReadOnly
	// Writable makes later calls in the batch of the Task wait for the delegate.
	Writable
)

// A grant is what one agent may call.
type grant struct {
	all      bool // the parent has no list
	tools    []string
	readOnly bool
}

// narrow returns the grant of a delegate of the given kind, started under g.
func (g grant) narrow(kind Kind, mayNest bool, declared map[string]batch.Tool) grant {
	tools := slices.DeleteFunc(slices.Clone(kind.Tools), func(name string) bool {
		return g.lists(name) != nil || !mayNest && isOwn(name)
	})
	onlyReads := !slices.ContainsFunc(tools, func(name string) bool { return !declared[name].IsReadOnly() })
	return grant{tools: tools, readOnly: g.readOnly || kind.Mode == ReadOnly || kind.Mode == FromTools && onlyReads}
}

// lists returns an error if the grant does not have the tool.
func (g grant) lists(name string) error {
	switch {
	case g.all || slices.Contains(g.tools, name):
		return nil
	case len(g.tools) == 0:
		return fmt.Errorf("this agent has no tools, so it cannot use %.100q", name)
	}
	return fmt.Errorf("this agent cannot use %.100q; its tools are %s", name, strings.Join(g.tools, ", "))
}
