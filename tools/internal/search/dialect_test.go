package search

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWordsBeyondASCIIMatchAsASCIIWordsDo(t *testing.T) {
	r := rand.New(rand.NewPCG(9, 10))
	join := func(most int, parts ...string) (text string) {
		for range 1 + r.IntN(most) {
			text += parts[r.IntN(len(parts))]
		}
		return text
	}
	toASCII := strings.NewReplacer("é", "e", "É", "E").Replace
	twoAtOnePlace := regexp.MustCompile(`\\b(\.\*\?|é\?)*\(?\\b`)
	var stopped atomic.Bool
	matched := 0
	for range 400 {
		atoms := []string{`\b`, `\b`, `é`, `a`, ` `, `\w`, `\W`, `.`, `\w+`, `.*?`, `[^a]`, `[\w-]{2}`, `(a|aé)`, `(?i:É)`, `é?`, `(\ba|-)+`}
		pattern := join(1, "", "^", `\b`) + join(1, atoms[2:9]...) + join(3, atoms...) + join(1, "", "$", `\b`)
		if twoAtOnePlace.MatchString(pattern) {
			continue
		}
		re, err := Compile(pattern, false, r.IntN(2) == 0)
		require.NoError(t, err)
		plain := regexp.MustCompile(toASCII(pattern))
		for range 10 {
			text := join(8, "a", "é", "é", " ", "-", "—")
			var got []string
			for start, end := range re.matches([]byte(text), &stopped) {
				got = append(got, toASCII(text[start:end]))
			}
			want := plain.FindAllString(toASCII(text), -1)
			require.Equal(t, want, got, "%q in %q", pattern, text)
			require.Equal(t, plain.MatchString(toASCII(text)), re.match([]byte(text), &stopped), "%q in %q", pattern, text)
			matched += len(got)
		}
	}
	assert.Greater(t, matched, 400)
}

func FuzzTranslationKeepsTheMeaningOnASCII(f *testing.F) {
	for _, pattern := range []string{`\\w\w`, `\Q\w[\E\w`, `[]\w][^]\w]\W`, `[[:alpha:]\w]\w`, `[a[]\w`, `[:a:]\w`, `[\W\d]`, `[[^]\w]`} {
		f.Add(pattern, `\w[a a]a-`)
	}
	f.Fuzz(func(t *testing.T, pattern, text string) {
		before, err := regexp.Compile(pattern)
		translated, tooLong := translate(pattern, true)
		if err != nil || tooLong != nil || strings.ContainsFunc(text, func(r rune) bool { return r > '~' }) {
			return
		}
		assert.Equal(t, before.FindAllString(text, -1), regexp.MustCompile(translated).FindAllString(text, -1))
	})
}
