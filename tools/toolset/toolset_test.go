package toolset_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/tools/toolset"
)

// source has one tool, which answers with its own name.
type source struct {
	name string
	opts *batch.Options
}

func (s source) Definitions() []batch.Definition { return []batch.Definition{{Name: s.name}} }
func (s source) Options() *batch.Options         { return s.opts }
func (s source) Dispatch(context.Context, batch.Call) (batch.Output, error) {
	return batch.Output{Text: s.name}, nil
}

func deny(context.Context, *batch.Call) error { return errors.New("denied") }

func TestEachToolKeepsItsSourceAndItsDeclaration(t *testing.T) {
	set, err := toolset.Join(source{"Read", nil}, source{"Write", &batch.Options{Tools: map[string]batch.Tool{}}})
	require.NoError(t, err)
	assert.Equal(t, []batch.Definition{{Name: "Read"}, {Name: "Write"}}, set.Definitions())
	assert.NotNil(t, set.Options().Tools["Read"])
	assert.Nil(t, set.Options().Tools["Write"], "another source's default does not declare it")
	for name, want := range map[string]string{"Read": "Read", "Write": "Write", "Edit": `there is no tool named "Edit"`} {
		output, err := set.Dispatch(t.Context(), batch.Call{Name: name})
		assert.Equal(t, want, batch.Result{Output: output, Err: err}.Text())
	}
}

func TestJoinKeepsEveryOption(t *testing.T) {
	a := source{"a", &batch.Options{Root: "/ws", Roots: []string{"/tmp"}, Before: deny}}
	b := source{"b", &batch.Options{Root: "/ws", Roots: []string{"/tmp"}, Limit: 3}}
	for _, sources := range [][]toolset.Source{{a, b}, {b, a}} {
		set, err := toolset.Join(sources...)
		require.NoError(t, err)
		set.Options().Roots[0] = "changed by a caller"
		opts := set.Options()
		assert.Equal(t, "/ws", opts.Root)
		assert.Equal(t, []string{"/tmp"}, opts.Roots)
		assert.Equal(t, 3, opts.Limit)
		assert.NotNil(t, opts.Before)
	}
}

func TestClashesAreErrors(t *testing.T) {
	_, err := toolset.Join(source{"a", nil}, source{"b", nil}, source{"a", nil})
	assert.ErrorContains(t, err, `sources 1 and 3 both have a tool named "a"`)
	for want, opts := range map[string][2]batch.Options{
		"two roots":      {{Root: "/a"}, {Root: "/b"}},
		"Options.Roots":  {{Roots: []string{"/a"}}, {Roots: []string{"/b"}}},
		"Options.Limit":  {{Limit: 1}, {Limit: 2}},
		"Options.Before": {{Before: deny}, {Before: deny}},
	} {
		_, err := toolset.Join(source{"a", &opts[0]}, source{"b", &opts[1]})
		assert.ErrorContains(t, err, want)
	}
}
