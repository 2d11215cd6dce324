package scope

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEachTypeHasOneEntryThatCompiles(t *testing.T) {
	seen := map[string]bool{}
	for group := range fileTypes {
		for _, name := range strings.Fields(group) {
			names, err := Types(name)
			require.NoError(t, err, name)
			assert.NotEmpty(t, names, name)
			assert.False(t, seen[name], name)
			seen[name] = true
		}
	}
}

func TestAListOfGlobsIsNotCutInsideANameOrBraces(t *testing.T) {
	for list, want := range map[string][]string{
		"my docs/*.md":    {"my docs/*.md"},
		"*.{js,ts} !a/**": {"*.{js,ts}", "!a/**"},
		`[,]*.c`:          {`[,]*.c`},
		"a,b.csv":         {"a", "b.csv", "a,b.csv"},
		"":                nil,
	} {
		assert.Equal(t, want, splitGlobs(list))
	}
}
