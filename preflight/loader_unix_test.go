//go:build unix

package preflight_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/toolbatch/toolbatch/preflight"
)

func TestPipesAndDevicesAreSkipped(t *testing.T) {
	p := onDisk(t, files{"CLAUDE.md": "next in line"}, &options{Global: os.DevNull})
	require.NoError(t, unix.Mkfifo(p.path("AGENTS.md").Name, 0o644))
	for _, p := range []project{p, open(t, p.root, &options{FS: os.DirFS(p.root)})} {
		in, err := p.Load(t.Context(), p.path("x"))
		require.ErrorIs(t, err, preflight.ErrSkipped)
		assert.Equal(t, []string{"next in line"}, texts(in))
	}
}
