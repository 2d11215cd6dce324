package shell_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// samples returns the commands in a file of testdata.
func samples(t testing.TB, name string) []string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	require.NoError(t, err)
	var commands []string
	for line := range strings.Lines(string(data)) {
		line = strings.TrimRight(line, "\r\n")
		if line != "" && line[0] != '#' {
			commands = append(commands, strings.ReplaceAll(line, "⏎", "\n"))
		}
	}
	require.NotEmpty(t, commands)
	return commands
}
