package relay_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch/relay"
)

func TestCallsComeOutInOrderAsSoonAsTheyAreWhole(t *testing.T) {
	type step struct {
		index            int
		name, args, want string
	}
	for name, steps := range map[string][]step{
		"a brace in a string": {{0, "a", `{"x":"}`, ""}, {0, "", `"}`, `a{"x":"}"}`}},
		"interleaved":         {{1, "a", "", ""}, {3, "b", "{}", ""}, {1, "", "{}", "a{}b{}"}},
		"a late name":         {{0, "", "{}", ""}, {0, "a", "", "a{}"}},
		"text after the end":  {{0, "a", "{", ""}, {1, "b", "{}", ""}, {1, "", "{}", ""}, {0, "", "}", "a{}b{}"}, {0, "", "{}", ""}},
		"out of order":        {{1, "b", "{}", "b{}"}, {0, "a", "{}", ""}, {2, "c", "{}", ""}},
		"too much":            {{0, "a", "{" + strings.Repeat(" ", 1<<20), ""}, {0, "", "}", ""}, {1, "b", "{}", ""}},
	} {
		var a relay.Assembler
		for i, s := range steps {
			got := ""
			for _, call := range a.Add(relay.Fragment{Index: s.index, Name: s.name, Args: s.args}) {
				got += call.Name + call.Args
			}
			assert.Equal(t, s.want, got, "%s, step %d", name, i)
		}
	}
}

func TestIsIgnoresOnlyOuterSpace(t *testing.T) {
	f := relay.Fragment{ID: "1", Name: "a", Args: "{}"}
	assert.True(t, f.Is("1", "a", " {}\n"))
	assert.False(t, f.Is("2", "a", "{}") || f.Is("1", "b", "{}") || f.Is("1", "a", "{}{}"))
}

func FuzzAnObjectIsWholeHoweverItIsSplit(f *testing.F) {
	f.Add(`{"a":["}\"",{}]}`, uint8(1))
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		var a relay.Assembler
		var calls []relay.Fragment
		for rest := text; rest != ""; {
			n := min(len(rest), int(size)+1)
			calls, rest = append(calls, a.Add(relay.Fragment{Name: "a", Args: rest[:n]})...), rest[n:]
		}
		if strings.HasPrefix(text, "{") && json.Valid([]byte(text)) && len(text) < 1<<18 {
			require.Len(t, calls, 1)
			assert.True(t, calls[0].Is("", "a", text))
		}
	})
}
