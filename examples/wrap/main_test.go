package main

import (
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestKeepsBothAppendsAndOverlapsTheRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		require.NoError(t, run(&out))
		assert.Contains(t, out.String(), "17 bytes  milk, eggs, flour")
		assert.Contains(t, out.String(), "5 calls of 50ms took 150ms")
	})
}
