package preflight

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMentionsAreFoundInProseOnly(t *testing.T) {
	// An acute accent stands for a backtick.
	for text, want := range map[string]string{
		"@a":                                   "a",
		"See @README and @docs/a.md. @README":  "README,docs/a.md",
		"- flow @a\n1. @../b\n> @~/c\n# @/d":   "a,../b,~/c,/d",
		"(@a) **@b**, \"@c\" [@d](x) |@e|":     "a,b,c,d,e",
		"@my\\ rules.md\t@a.md#style\u00a0@é":  "my rules.md,a.md,é",
		`me@a.org x/@b \@c @ @//host/d @\\h\e`: "",
		"@" + strings.Repeat("x", 256):         "",

		"´@a´ ´´ ´ @b ´´ @c":     "c",
		"´x\n@a´ @b":             "b",
		"´ @a\n\n@b ´":           "a,b",
		"- ´ @a\n- @b ´":         "a,b",
		`\´ @a ´ @b ´`:           "a",
		`´x\´ @a ´y´`:            "a",
		"´´´ @a ´´´\n@b":         "b",
		"x <!-- @a --> @b <!--":  "b",
		"<!--\n\n@a\n--> @b\n@c": "b,c",
		"´<!--´ @a ´-->´":        "a",

		"´´´go\n@a\n´´´\n@b":                 "b",
		"~~~\n@a\n´´´\n@b\n~~~~\n@c":         "c",
		"´´´´\n´´´\n@a\n´´´\n´´´´\n@b":       "b",
		"´´´\n´´´ x\n@a":                     "",
		"´´´\n    ´´´\n> ´´´\n@a\n´´´\n@b":   "b",
		"> ´´´\n> @a\n@b":                    "b",
		"1. x\n\n   ´´´\n   @a\n   ´´´\n@b":  "b",
		"- ´´´\n  @a\n\n  @b\n  ´´´\n- @c":   "c",
		"x\n\n    @a\n\t@b\n@c":              "c",
		"# x\n    @a":                        "",
		"x\n    @a":                          "a",
		"- x\n\n    - @a\n\n          @b":    "a",
		"- x\n\n\t@a\n\ny\n\n    - @b\n\n@c": "a,c",
	} {
		assert.Equal(t, want, strings.Join(mentions(strings.ReplaceAll(text, "´", "`")), ","), text)
	}
}

func FuzzMentions(f *testing.F) {
	for _, seed := range []string{"@a `@b`\n\n    @c", "> - ```\n@a\\ b", "<!-- @a --> \\`` @b `"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range mentions(text) {
			first, _, _ := strings.Cut(name, " ")
			require.Contains(t, text, "@"+first)
			require.NotContains(t, name, "\n")
		}
		fence := strings.Repeat("~", len(text)+3)
		require.Equal(t, []string{"after"}, mentions(fence+"\n"+text+"\n"+fence+"\n@after"))
	})
}

func BenchmarkMentions(b *testing.B) {
	for name, unit := range map[string]string{"prose": "See `x` and @docs/a.md.\n", "quotes": "> ", "items": "- ", "comments": "x <!-- ", "brackets": " (((("} {
		for size, count := range map[string]int{"small": 1000, "large": 10_000} {
			text := strings.Repeat(unit, count) + "@a"
			b.Run(name+"/"+size, func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					mentions(text)
				}
			})
		}
	}
}
