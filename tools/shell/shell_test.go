package shell_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/toolbatch/toolbatch/tools/shell"
)

func TestReadersAreAccepted(t *testing.T) {
	// These are not in reads.txt because the tests must not run them.
	queries := []string{"go env -json GOROOT", "go version", "node --version"}
	for _, command := range append(samples(t, "reads.txt"), queries...) {
		assert.True(t, shell.ReadOnly(command), command)
	}
}

func TestAllElseIsRefused(t *testing.T) {
	odd := []string{"", " \n", "# only a comment", "echo \\\r\nmark", "ls\r", "l\x00s", "ls \xff", "\ufeffls"}
	for _, list := range [][]string{samples(t, "writes.txt"), samples(t, "refused.txt"), odd} {
		for _, command := range list {
			assert.False(t, shell.ReadOnly(command), "%q", command)
		}
	}
}

func TestAWriterIsRefusedWhereverItStands(t *testing.T) {
	frames := []string{"ls; @", "ls && {\n@\n}", "echo \"$(\n@\n)\"", "cat <(\n@\n)", "for f in a; do\n@\ndone", "if ls; then :; else\n@\nfi"}
	for _, frame := range frames {
		assert.True(t, shell.ReadOnly(strings.Replace(frame, "@", "pwd", 1)), frame)
		for _, writer := range samples(t, "writes.txt") {
			command := strings.Replace(frame, "@", writer, 1)
			assert.False(t, shell.ReadOnly(command), command)
		}
	}
}

func TestLimitsOfLengthAndNesting(t *testing.T) {
	nest := func(open, closing string, n int) string {
		return strings.Repeat(open, n) + "ls" + strings.Repeat(closing, n)
	}
	longest := "echo " + strings.Repeat("x", 64<<10-len("echo "))
	assert.True(t, shell.ReadOnly(longest))
	assert.False(t, shell.ReadOnly(longest+"x"))
	assert.True(t, shell.ReadOnly("echo "+strings.Repeat("'a'", 256)))
	assert.False(t, shell.ReadOnly("echo "+strings.Repeat("'a'", 257)))
	assert.True(t, shell.ReadOnly(nest("ls | ", "", 5000)), "a long pipeline is not nesting")

	for _, pair := range [][2]string{{"( ", " )"}, {"echo $(", ")"}, {"env ", ""}, {"time ", ""}, {"if ", "; then :; fi"}} {
		assert.True(t, shell.ReadOnly(nest(pair[0], pair[1], 30)), pair)
		for _, n := range []int{33, 4000, 1 << 20} {
			assert.False(t, shell.ReadOnly(nest(pair[0], pair[1], n)), "%q × %d", pair, n)
		}
	}
}

func TestAHostsProgramsFollowTheirEntries(t *testing.T) {
	table := shell.DefaultTable()
	table["proxy"] = shell.Program{Short: "q", Wraps: true}
	table["notes"] = shell.Program{Short: "v", Subcommands: map[string]shell.Program{
		"count": {},
		"show":  {Short: "an:U::", Long: "--all --depth= --color=? -json", Operands: true},
	}}
	delete(table, "go")

	for command, want := range map[string]bool{
		"notes -v count":                          true,
		"notes show -an3 -n 3 -U -U2 a b":         true,
		"notes show --depth 2 --depth=2 --color":  true,
		`notes show -json --color="$c" ./*`:       true,
		"proxy -q git status | proxy notes count": true,
		"notes":                     false,
		"notes count x":             false,
		"notes show --al":           false,
		"notes show --all=x":        false,
		"notes show -az":            false,
		"notes show -:":             false,
		"notes show *":              false,
		"notes show -- --delete":    false,
		"notes show --depth --edit": false,
		"notes show --color --edit": false,
		"proxy git push":            false,
		"proxy":                     false,
		"notes -- count":            false,
		"go version":                false,
	} {
		assert.Equal(t, want, table.ReadOnly(command), command)
	}
	assert.False(t, shell.ReadOnly("notes count"), "the built-in table is not shared")
	assert.True(t, shell.ReadOnly("go version"))
	assert.False(t, shell.Table(nil).ReadOnly("ls"))
}

func FuzzReadOnly(f *testing.F) {
	for _, name := range []string{"reads.txt", "writes.txt", "refused.txt"} {
		for _, command := range samples(f, name) {
			f.Add(command)
		}
	}
	f.Fuzz(func(t *testing.T, command string) {
		// A quoted copy has one level of nesting more, and no rights more.
		wrapped := "bash -c '" + strings.ReplaceAll(command, "'", `'\''`) + "'"
		if direct := shell.ReadOnly(command); shell.ReadOnly(wrapped) && !direct {
			t.Errorf("bash -c makes %q read-only", command)
		}
		if shell.ReadOnly("mark\n" + command) {
			t.Errorf("%q hides the command before it", command)
		}
	})
}
