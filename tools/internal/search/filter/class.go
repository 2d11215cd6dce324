package filter

import (
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

// oddFolds are the long s and the Kelvin sign, which ASCII's s and k fold to.
// Their greater width would split most case-insensitive words into scraps, so
// needles leave them out, and the rare text that holds one is not filtered.
var oddFolds = []rune{'\u017f', '\u212a'}

// spellings returns, as ranges, the runes that the literal r matches.
func spellings(r rune, flags syntax.Flags) []rune {
	ranges := []rune{r, r}
	if flags&syntax.FoldCase != 0 {
		for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
			ranges = append(ranges, other, other)
		}
	}
	return ranges
}

// class gives the facts of one rune out of the inclusive ranges.
func (a *analysis) class(ranges []rune) facts {
	const mostListed = 128
	var ascii byteSet
	var wide []rune
	for pair := range slices.Chunk(ranges, 2) {
		for r := pair[0]; r <= pair[1] && len(wide) <= mostListed; r++ {
			if r >= utf8.RuneSelf {
				wide = append(wide, r)
			}
		}
		for r := pair[0]; r <= min(pair[1], unicode.MaxASCII); r++ {
			if r != '\n' || !a.lines {
				ascii.add(byte(r))
			}
		}
	}
	// The carriage return that a needle finds may be part of a line end.
	a.loose = a.loose || ascii.has('\r')
	hasASCII := ascii != byteSet{}

	if len(wide) == 0 || hasASCII && !slices.ContainsFunc(wide, func(r rune) bool { return !slices.Contains(oddFolds, r) }) {
		for _, r := range wide {
			if !slices.Contains(a.leftOut, r) {
				a.leftOut = append(a.leftOut, r)
			}
		}
		return exactly(choice{needleOf(ascii)})
	}
	if !hasASCII && len(wide) <= mostListed {
		if encodings, ok := encode(wide); ok {
			a.loose = a.loose || len(wide) > 1
			return exactly(encodings)
		}
	}
	// The width varies, so only the outer bytes are known.
	ascii.addAll(&highBytes)
	outer := choice{needleOf(ascii)}
	return facts{prefix: outer, suffix: outer}
}

// encode returns a needle for each width of UTF-8 among the runes. It fails on
// U+FFFD, which to regexp is also every invalid byte.
func encode(runes []rune) (c choice, ok bool) {
	var byWidth [utf8.UTFMax + 1][utf8.UTFMax]byteSet
	for _, r := range runes {
		if r == utf8.RuneError || !utf8.ValidRune(r) {
			return nil, false
		}
		for i, b := range utf8.AppendRune(nil, r) {
			byWidth[utf8.RuneLen(r)][i].add(b)
		}
	}
	for width := range byWidth {
		if byWidth[width][0] != (byteSet{}) {
			c = append(c, needleOf(byWidth[width][:width]...))
		}
	}
	return c, true
}
