package filter

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"regexp"
	"regexp/syntax"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func parse(t testing.TB, pattern string) *syntax.Regexp {
	tree, err := syntax.Parse(pattern, syntax.Perl)
	require.NoError(t, err)
	return tree
}

// passed returns the lines of text that get past f, each with whether f is sure of it.
func passed(f *Filter, text []byte, dense bool) map[int]bool {
	lines := map[int]bool{}
	scan := f.Scan(text)
	scan.dense = dense
	for from := 0; ; {
		pos, sure := scan.Next(from)
		if pos < 0 {
			return lines
		}
		start := bytes.LastIndexByte(text[:pos], '\n') + 1
		from = pos + bytes.IndexByte(text[pos:], '\n') + 1
		if scan.Admits(text[start:from]) {
			lines[bytes.Count(text[:pos], []byte("\n"))] = sure
		}
	}
}

// agree checks the filters for a pattern against regexp, and returns how many lines matched.
func agree(t *testing.T, pattern, text string) (matched int) {
	matched = agreeOneWay(t, pattern, text)
	if canSift {
		canSift = false
		defer func() { canSift = true }()
		agreeOneWay(t, pattern, text)
	}
	return matched
}

func agreeOneWay(t *testing.T, pattern, text string) (matched int) {
	re, tree := regexp.MustCompile(pattern), parse(t, pattern)
	forLines, forText := ForLines(tree), ForText(tree)
	for _, dense := range []bool{false, true} {
		got := passed(forLines, []byte(text+"\n"), dense)
		for i, line := range strings.Split(text, "\n") {
			sure, ok := got[i]
			withCR, withoutCR := re.MatchString(line), re.MatchString(strings.TrimSuffix(line, "\r"))
			if (withCR || withoutCR) && !ok {
				t.Fatalf("%q loses line %d of %q (dense: %t)", pattern, i, text, dense)
			}
			if sure && (!withCR || !withoutCR) {
				t.Fatalf("%q is wrongly sure of line %d of %q (dense: %t)", pattern, i, text, dense)
			}
			if withCR && dense {
				matched++
			}
		}
	}
	from, scan := 0, forText.Scan([]byte(text))
	for _, at := range re.FindAllStringIndex(text, -1) {
		if earliest := scan.Earliest(from); earliest < from || earliest > at[0] {
			t.Fatalf("%q loses the match at %d of %q", pattern, at[0], text)
		}
		from = at[1]
	}
	return matched
}

// letters has runes whose cases differ in width, in number, or not at all.
var letters = strings.Fields("a b q z Z k K \u212a s S \u017f é É ß \u1e9e σ ς Σ я Я ı İ i Ⱥ ⱥ ǅ ǆ 𐐀 𐐨 世 \ufffd 0 7 _ -")

func pick(r *rand.Rand, from ...string) string { return from[r.IntN(len(from))] }

func randomPattern(r *rand.Rand, alphabet []string, depth int) string {
	sub := func() string { return randomPattern(r, alphabet, depth-1) }
	several := func(most int, separator string) string {
		parts := make([]string, 2+r.IntN(most-1))
		for i := range parts {
			parts[i] = sub()
		}
		return strings.Join(parts, separator)
	}
	switch kind := r.IntN(10); {
	case depth == 0 && kind < 7:
		return pick(r, alphabet...) + pick(r, "", pick(r, alphabet...))
	case depth == 0:
		return pick(r, `.`, `\w`, `\d`, `\s`, `\S`, `\b`, `\B`, `^`, `$`, `^`, `$`, `(?m:^)`, `(?m:$)`, `\r`, `\n`, ``,
			`[a-z]`, `[^a]`, `[éя]`, `[aé]`, `[а-я]`, `\pL`, `\p{Han}`, `[\x{d800}é]`, `[^\x00-\x{10ffff}]`)
	case kind < 4:
		return several(4, "")
	case kind < 6:
		return "(" + several(2+10/depth/depth, "|") + ")"
	case kind < 8:
		return "(?:" + sub() + ")" + pick(r, "?", "*", "+", "{2}", "{0}", "{1,2}", "{0,2}", "{3,}", "{9}", "+?")
	case kind < 9:
		return "(?i:" + sub() + ")"
	}
	return sub()
}

// sample writes text that re is likely to match.
func sample(r *rand.Rand, re *syntax.Regexp, out *strings.Builder) {
	switch re.Op {
	case syntax.OpLiteral:
		for _, c := range re.Rune {
			cases := spellings(c, re.Flags)
			out.WriteRune(cases[r.IntN(len(cases))])
		}
	case syntax.OpCharClass:
		if len(re.Rune) > 0 {
			out.WriteRune(re.Rune[r.IntN(len(re.Rune))])
		}
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		out.WriteString(pick(r, "a", "世", "\xff"))
	case syntax.OpAlternate:
		sample(r, re.Sub[r.IntN(len(re.Sub))], out)
	case syntax.OpStar, syntax.OpPlus, syntax.OpQuest, syntax.OpRepeat:
		for range re.Min + r.IntN(3) {
			sample(r, re.Sub[0], out)
		}
	default:
		for _, sub := range re.Sub {
			sample(r, sub, out)
		}
	}
}

func TestNoLineThatRegexpMatchesIsRuledOut(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	matched, filtered, leaping := 0, 0, 0
	const rounds = 8000
	for range rounds {
		alphabet := make([]string, 2+r.IntN(5))
		for i := range alphabet {
			alphabet[i] = pick(r, letters...)
		}
		pattern := pick(r, "", "", "(?i)") + pick(r, "", "", "", "^", `\b`) + randomPattern(r, alphabet, r.IntN(4)) + pick(r, "", "", "", "$", `\b`)
		tree := parse(t, pattern)
		var text strings.Builder
		for range r.IntN(40) {
			switch r.IntN(4) {
			case 0:
				sample(r, tree, &text)
			case 1:
				text.WriteString(pick(r, "\n", "\n", "\n", "\r\n", "\r", " ", "\xff", "\xc3", pick(r, letters...)))
			default:
				text.WriteString(pick(r, alphabet...))
			}
		}
		matched += agree(t, pattern, text.String())
		if first := ForLines(tree).first; first != nil {
			filtered++
			leaping += min(first.stride, 1)
		}
	}
	assert.Greater(t, matched, rounds, "the cases must hold matches")
	assert.Greater(t, filtered, rounds/2, "the cases must have needles")
	assert.Greater(t, leaping, rounds/10, "the cases must have long needles")
}

func TestPatternsPastEveryLimitLoseNothing(t *testing.T) {
	var words []string
	for i := range maxChoice + 30 {
		words = append(words, fmt.Sprintf("%c%xz", 'a'+i%26, i*7919))
	}
	long := strings.Repeat("abcdefg", 30)
	for pattern, text := range map[string]string{
		strings.Join(words, "|"):      strings.Join(words, "\n"),
		strings.Join(words[:40], "|"): strings.Join(words, "\n"),
		long:                          long[1:] + "\n" + long,
		`q{70}`:                       strings.Repeat("q", 69) + "\n" + strings.Repeat("q", 70),
		`(ab|cd|ef){5}`:               "ababababa\nabcdefabcd",
		`aZb`:                         strings.Repeat("Z", 5000) + "\naZb",
	} {
		assert.Positive(t, agree(t, pattern, text), pattern)
	}
}

func TestUsualPatternsRuleOutOtherLines(t *testing.T) {
	text := []byte("func main() { // 12-3\n\treturn session.Kind\n}\n")
	for _, pattern := range []string{
		`needle`, `(?i)sessions`, `func \w+Handler\(`, `TODO|FIXME`, `\d{4}-\d\d`, `[A-Z]{3,}`, `^return`, `\s+$`,
		`main.*Kind`, `(?i)привет`, `\bKinds?\(`, `^\s*$`, `^.{23,}$`, `[a-z]+\s+\w+\d`,
	} {
		assert.Empty(t, passed(ForLines(parse(t, pattern)), text, false), pattern)
	}
	for _, pattern := range []string{`(?i)kind|sort`, `\bKind\b`, `^\treturn`, `.*\w+\.Kind.*`} {
		assert.Equal(t, map[int]bool{1: true}, passed(ForLines(parse(t, pattern)), text, false), pattern)
	}
}

func TestANeedleIsFoundAtEveryPlaceOfABlock(t *testing.T) {
	for before := range 3 * blockLen {
		for after := range blockLen + maxSpan + 1 {
			text := strings.Repeat("e", before) + "rest" + strings.Repeat("e", after)
			require.Equal(t, 1, agree(t, `rest|nose|tie`, text))
		}
	}
}

func TestEarliestSkipsTextInWhichNoMatchCanStart(t *testing.T) {
	f := ForText(parse(t, `(?ms)^type.*?Mutex`))
	filler := strings.Repeat("x\n", 500)
	inOrder, reversed := f.Scan([]byte(filler+"type Mutex")), f.Scan([]byte("Mutex"+filler+"type"))
	assert.InDelta(t, len(filler), inOrder.Earliest(0), maxNeedleLen)
	assert.Equal(t, -1, reversed.Earliest(0))
}

func FuzzFilterAgreesWithRegexp(f *testing.F) {
	f.Add(`(?i)^sk(a|é)+\d{2}$`, "ſKÉ12\r\nska1")
	f.Add(`a.b|[^x]\n?c`, "a\xffb\nc")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		if _, err := regexp.Compile(pattern); err == nil {
			agree(t, pattern, text)
		}
	})
}
