//go:build linux || darwin

package tools_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func TestWritesKeepExtendedAttributes(t *testing.T) {
	w := newWorkspace(t, tree{"f": "old"}, blind)
	if err := unix.Setxattr(w.path("f"), "user.color", []byte("red"), 0); err != nil {
		t.Skip(err)
	}
	w.succeeds(writeOf("f", "new"))
	value := make([]byte, 16)
	n, err := unix.Getxattr(w.path("f"), "user.color", value)
	require.NoError(t, err)
	assert.Equal(t, "red", string(value[:n]))
}
