package textedit

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A variation is a way in which two texts can differ and still look alike.
type variation struct {
	name string
	fold func(string) string // takes one character, and returns what its look-alikes share
}

var (
	whiteSpace = variation{"white space", dropping(unicode.IsSpace)}
	oddSpaces  = variation{"white space", replacing(" ", func(r rune) bool { return unicode.Is(unicode.Zs, r) })}
	invisible  = variation{"invisible characters", dropping(func(r rune) bool { return unicode.In(r, unicode.Cf, unicode.Variation_Selector) })}
	anyQuotes  = variation{"quotation marks", replacing("'", func(r rune) bool {
		return unicode.Is(unicode.Quotation_Mark, r) || strings.ContainsRune("`´ʼ′″", r)
	})}
	curlyQuote = variation{"quotation marks", strings.NewReplacer("‘", "'", "’", "'", "‚", "'", "‛", "'", "“", `"`, "”", `"`, "„", `"`, "‟", `"`).Replace}
	dashes     = variation{"dashes", replacing("-", func(r rune) bool { return unicode.Is(unicode.Dash, r) })}
	ellipses   = variation{"ellipses", strings.NewReplacer("…", "...").Replace}
	letterCase = variation{"letter case", func(s string) string { return strings.ToLower(strings.ToUpper(s)) }}
	composed   = variation{"Unicode normalization", norm.NFD.String}

	// lookAlikes are the variations that a near miss is named for.
	lookAlikes = []variation{whiteSpace, invisible, anyQuotes, dashes, ellipses, letterCase, composed}
	// typography is what the lines of a hunk may differ in and still match.
	typography = []variation{oddSpaces, invisible, curlyQuote, dashes, composed}
)

func dropping(is func(rune) bool) func(string) string { return replacing("", is) }

func replacing(with string, is func(rune) bool) func(string) string {
	return func(s string) string {
		if r, _ := utf8.DecodeRuneInString(s); is(r) {
			return with
		}
		return s
	}
}

// A folder removes variations from texts, a character at a time.
type folder struct {
	variations []variation
	ascii      [utf8.RuneSelf]string
	others     map[rune]string // those met so far
}

func newFolder(variations []variation) *folder {
	f := &folder{variations: variations, others: make(map[rune]string)}
	for r := range f.ascii {
		f.ascii[r] = f.work(rune(r))
	}
	return f
}

func (f *folder) work(r rune) string {
	folded := string(r)
	for _, v := range f.variations {
		folded = v.fold(folded)
	}
	return folded
}

// first folds the first character of text, and returns its size too.
func (f *folder) first(text []byte) (folded string, size int) {
	if text[0] < utf8.RuneSelf {
		return f.ascii[text[0]], 1
	}
	r, size := utf8.DecodeRune(text)
	folded, ok := f.others[r]
	if !ok {
		folded = f.work(r)
		f.others[r] = folded
	}
	return folded, size
}

// append adds the folded text to out.
func (f *folder) append(out, text []byte) []byte {
	for len(text) > 0 {
		folded, size := f.first(text)
		if len(folded) == 1 {
			out = append(out, folded[0]) // far quicker than appending a string
		} else {
			out = append(out, folded...)
		}
		text = text[size:]
	}
	return out
}

func (f *folder) fold(text []byte) []byte { return f.append(make([]byte, 0, len(text)), text) }

// sources returns the characters of text that gave the folded bytes at the given
// offsets, which must ascend.
func (f *folder) sources(text []byte, offsets ...int) []span {
	var found []span
	for at, length := 0, 0; len(found) < len(offsets); {
		folded, size := f.first(text[at:])
		length += len(folded)
		for len(found) < len(offsets) && offsets[len(found)] < length {
			found = append(found, span{at, at + size})
		}
		at += size
	}
	return found
}

// A span is the bytes or the lines from start up to end.
type span struct{ start, end int }
