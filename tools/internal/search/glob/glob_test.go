package glob

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func matchPath(p Pattern, path string) bool {
	if folder, rest, ok := strings.Cut(path, "/"); ok {
		return matchPath(p.Enter(folder), rest)
	}
	return p.Match(path)
}

func TestMatchingByFolderAgreesWithMatchingWholePaths(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	path := func(parts ...string) string {
		picked := make([]string, 1+r.IntN(3))
		for i := range picked {
			picked[i] = parts[r.IntN(len(parts))]
		}
		return strings.Join(picked, "/")
	}
	matched := 0
	for range 20000 {
		pattern := path("a", "*", "**", "**", "?", "*.go", "{a,b}", "{a/b,é}", "*.{go,{c,h}}", "[ab]*", "*.g*", "a*o", `\a`)
		if strings.HasSuffix(pattern, "**") {
			pattern += "/*" // to doublestar, a/** also matches a
		}
		name := path("a", "b", "é", "a.go", ".h")
		p, err := Compile(pattern)
		require.NoError(t, err)
		want := doublestar.MatchUnvalidated(pattern, name)
		require.Equal(t, want, matchPath(p, name), "%s on %s", pattern, name)
		if want {
			matched++
		}
	}
	assert.Greater(t, matched, 1000)
}

func TestFoldersThatCannotMatchAreLeftOut(t *testing.T) {
	p, err := Compile("./src/{a,b}/**")
	require.NoError(t, err)
	assert.Empty(t, p.Enter("docs"))
	assert.Empty(t, p.Enter("src").Enter("c"))
	assert.False(t, matchPath(p, "src/a"))
	assert.True(t, matchPath(p, "src/a/x/y"))
}

func TestANameWithBracketsMatchesItself(t *testing.T) {
	p, err := Compile("app/[id]/*.tsx")
	require.NoError(t, err)
	assert.True(t, matchPath(p, "app/[id]/page.tsx"))
}

func TestBadAndExplosivePatternsAreRefused(t *testing.T) {
	for pattern, want := range map[string]string{
		"a[":                        "not closed",
		"{a,b":                      "not closed",
		strings.Repeat("{a,b}", 60): "more than 256 alternatives",
		strings.Repeat("a", 5000):   "longer than",
	} {
		_, err := Compile(pattern)
		assert.ErrorContains(t, err, want)
	}
}

func FuzzAnotherAlternativeLosesNoMatch(f *testing.F) {
	f.Add(`{a,b/[{,]}/**/\{*`, "b/c")
	f.Fuzz(func(t *testing.T, pattern, path string) {
		p, err := Compile(pattern)
		if err != nil {
			return
		}
		if wider, err := Compile("{never," + pattern + "}"); err == nil && !strings.Contains(pattern, ",") && matchPath(p, path) {
			assert.True(t, matchPath(wider, path))
		}
	})
}
