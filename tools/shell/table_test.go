//go:build linux

package shell_test

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/tools/shell"
)

var shortFlag = regexp.MustCompile(`([^:])(:*)`)

// uses returns a command for each flag of p and of its subcommands. Values and
// operands name a file that is not there, in case the program would make it.
func uses(prefix string, p shell.Program) []string {
	flags := strings.Fields(strings.NewReplacer("=?", "", "=", "\x00made").Replace(p.Long))
	for _, match := range shortFlag.FindAllStringSubmatch(p.Short, -1) {
		flags = append(flags, "-"+match[1]+map[string]string{":": "\x00made"}[match[2]])
	}
	var commands []string
	for _, flag := range append(flags, "") {
		for _, operands := range []string{" a.txt made", " p a.txt", " made", ""} {
			if command := prefix + " " + strings.ReplaceAll(flag, "\x00", " ") + operands; shell.ReadOnly(command) {
				commands = append(commands, command)
				break
			}
		}
	}
	for name, sub := range p.Subcommands {
		commands = append(commands, uses(prefix+" "+name, sub)...)
	}
	return commands
}

func TestNoListedFlagChangesARepository(t *testing.T) {
	s := newRepository(t)
	before, ran := s.state(t), 0
	for name, program := range shell.DefaultTable() {
		// A mistake in the entries for these would reach beyond the scratch folder.
		if _, err := exec.LookPath(name); err != nil || name == "date" || name == "hostname" {
			continue
		}
		commands := uses(name, program)
		ran += len(commands)
		_, _ = s.run("bash", "-c", strings.Join(commands, "\n"))
		require.Equal(t, before, s.state(t), name)
	}
	require.Greater(t, ran, 1000)
	t.Log(ran, "commands")
}
