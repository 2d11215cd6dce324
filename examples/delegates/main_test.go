package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEachAgentHasOnlyItsOwnRules(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(t.Context(), &out))
	var sections []string
	for agent := range strings.SplitSeq(out.String(), "\n===") {
		sections = append(sections, strings.Join(regexp.MustCompile(`rules:"[^"]*"`).FindAllString(agent, -1), " "))
	}
	assert.Equal(t, []string{`rules:"."`, `rules:"." rules:"api" rules:"api/v2"`, `rules:"." rules:"web"`}, sections)
	assert.Contains(t, out.String(), `cannot use "Write"`)
}
