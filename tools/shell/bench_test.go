package shell_test

import (
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"

	"github.com/toolbatch/toolbatch/tools/shell"
)

// BenchmarkReadOnly times the analysis beside the parser alone, which is its floor.
func BenchmarkReadOnly(b *testing.B) {
	fill := func(head, unit, tail string, size int) string {
		return head + strings.Repeat(unit, (size-len(head)-len(tail))/len(unit)) + tail
	}
	const most = 64 << 10
	for _, input := range []struct{ name, command string }{
		{"short", "git diff --stat HEAD~2 -- cmd"},
		{"pipeline", `cd src && rg -n -g '*.go' 'func \w+' . 2>/dev/null | sort -u | sed -n '1,40p'`},
		{"lines/6KiB", fill("", "git log --oneline -3 | wc -l\n", "", most/10)},
		{"lines/64KiB", fill("", "git log --oneline -3 | wc -l\n", "", most)},
		{"flags/64KiB", fill("git log", " -p", "", most)},
		{"parts/64KiB", fill("echo", " "+strings.Repeat("a'b'", 128), "", most)},
		{"heredocs/64KiB", fill("", "cat <<E\nE\n", "", most)},
		{"sed/64KiB", fill("sed '", "s/[a]/b/;", "'", most)},
		{"awk/64KiB", fill("awk '{"+strings.Repeat("print ", 100), "a ", "}'", most)},
		{"wrappers/64KiB", fill(strings.Repeat("xargs -I@ ", 30)+"cat", " a", "", most)},
		{"nested/64KiB", fill("", "(", "", most)},
	} {
		b.Run(input.name+"/analyse", func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				shell.ReadOnly(input.command)
			}
		})
		b.Run(input.name+"/parse", func(b *testing.B) {
			parser := syntax.NewParser()
			for b.Loop() {
				_, _ = parser.Parse(strings.NewReader(input.command), "")
			}
		})
	}
}

func BenchmarkWorkload(b *testing.B) {
	commands := labelledReadOnly(b)
	for i := 0; b.Loop(); i++ {
		shell.ReadOnly(commands[i%len(commands)])
	}
}
