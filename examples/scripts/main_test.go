package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAScriptDoesTheSameInFewerRoundTrips(t *testing.T) {
	for i, want := range []string{"6 files changed", "service03.go service06.go service09.go", "PASS"} {
		plain, err := attempt(t.Context(), tasks[i], false)
		require.NoError(t, err)
		scripted, err := attempt(t.Context(), tasks[i], true)
		require.NoError(t, err)

		answer, _, _ := strings.Cut(scripted.answer, "\n")
		assert.Equal(t, []string{want, want}, []string{plain.answer, answer})
		assert.Equal(t, plain.files, scripted.files)
		assert.Equal(t, []int{3, 2}, []int{plain.trips, scripted.trips})
	}
}

func TestTheOutputSaysThatTheModelIsScripted(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(t.Context(), &out))
	assert.Regexp(t, `(?s)edit, then its test +yes +2 .*no live model`, out.String())
}
